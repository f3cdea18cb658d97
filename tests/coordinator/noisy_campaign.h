// Made-up campaigns of arms A and B, with the noise of real devices or a seeded likeness of it.
#pragma once

#include <boost/random/normal_distribution.hpp>
#include <boost/random/uniform_01.hpp>
#include <cmath>
#include <random>
#include <sstream>

#include "coordinator/cli/views/check_summary.h"
#include "coordinator/import/record_file.h"
#include "coordinator/results/compare/comparison.h"
#include "coordinator/results/records/rules.h"
#include "proto/base/files.h"
#include "tests/coordinator/importing.h"
#include "tests/coordinator/played_campaign.h"
#include "tests/support/fixtures.h"

namespace paddock {

// The share of its speed that a device has left, over a campaign that runs from 0 to 1.
struct Drift {
  const char* name;
  double loss;
  // Zero for a straight line.
  double time_constant;

  [[nodiscard]] double At(double time) const {
    if (time_constant == 0) return 1 - (loss * time);
    return 1 - (loss * std::expm1(-time / time_constant) / std::expm1(-1 / time_constant));
  }
};

inline constexpr Drift kSteady = {"none", 0, 0};

struct Noise {
  double deviation = 0.02;
  Drift drift = kSteady;
  // Of each step of a random walk.
  double wander = 0;
  // The chance that a job runs at 50 to 90% of its speed.
  double outliers = 0;
};

// The warm run of the job at this place, from 0.
inline v1::RunRecord WarmRun(int job, bool is_b, double rate, const std::string& device = "0") {
  v1::RunRecord record;
  record.set_device(device);
  record.set_arm(is_b ? "B" : "A");
  record.set_status("ok");
  record.set_counted(true);
  record.set_regime("warm");
  record.set_round((job / 2) + 1);
  record.set_position(job + 1);
  record.set_decode_tok_s(rate);
  return record;
}

// The warm runs of a campaign with A and B in turn.
inline Records H100Runs(const std::string& file) {
  std::istringstream lines(ReadFile(Fixture(file)));
  Records runs;
  for (std::string line; std::getline(lines, line);) {
    int position = 0;
    int run = 0;
    double decode = 0;
    double prefill = 0;
    if (std::istringstream(line) >> position >> run >> decode >> prefill && run > 1) {
      runs.emplace_back(WarmRun(position - 1, false, decode)).set_prefill_tok_s(prefill);
    }
  }
  return runs;
}

class Simulation {
 public:
  // On a device for each of B's `gains`.
  Records Run(const Noise& noise, const std::vector<double>& gains, int rounds = 6) {
    Records records;
    for (std::size_t device = 0; device < gains.size(); ++device) {
      const int leader = static_cast<int>(random_() % 2);
      double level = 100;
      for (int job = 0; job < 2 * rounds; ++job) {
        const bool is_b = (job + leader) % 2 == 1;
        level *= std::exp(noise.wander * Normal());
        const double luck = Uniform() < noise.outliers ? 0.5 + (0.4 * Uniform()) : 1;
        const double rate = level * noise.drift.At(job / (2.0 * rounds - 1)) * luck *
                            (is_b ? gains[device] : 1) * std::exp(noise.deviation * Normal());
        records.push_back(WarmRun(job, is_b, rate, std::to_string(device)));
      }
    }
    return records;
  }

  double Normal() { return boost::random::normal_distribution<>()(random_); }
  double Uniform() { return boost::random::uniform_01<>()(random_); }

 private:
  std::mt19937_64 random_{1};  // NOLINT(bugprone-random-generator-seed): it must repeat.
};

inline std::vector<v1::Comparison> Compared(const Records& records,
                                            const std::string& baseline = "A") {
  const CampaignResults results = Gathered(records);
  return Compare(results, results, baseline);
}

inline v1::Comparison FirstRow(const Records& records, const std::string& baseline = "A") {
  return Compared(records, baseline).at(0);
}

inline CheckSummary Checked(const Records& records) { return SummariseCheck(Compared(records)); }

// Of a file in tests/fixtures/records that has one device, as a lab would read it.
inline Records ImportedFixture(const std::string& name) {
  Records records;
  for (const FileRecord& stored : RecordsIn(name, ReadFile(Fixture("records") / name))) {
    records.push_back(ReadImportedRuns(stored.campaign, stored.identity, stored.json).at(0));
  }
  ApplyRules(records);
  return records;
}

}  // namespace paddock
