// Campaigns of A and B that are looked at after every round, and stop once they are decided.
#pragma once

#include <functional>
#include <utility>

#include "coordinator/results/check.h"
#include "coordinator/results/statistics.h"
#include "tests/coordinator/noisy_campaign.h"

namespace paddock {

// A job's decode and prefill, by its place from 0.
using JobRates = std::function<std::pair<double, double>(int job)>;

// Gives the last comparisons. `gain` is B's, in decode.
inline std::vector<v1::Comparison> RunUntilDecided(const JobRates& rates, double gain, int leader,
                                                   int most_rounds, double threshold = 0.05) {
  CampaignResults results;
  Comparer comparer(/*planned_pairs=*/1);
  std::vector<v1::Comparison> rows;
  for (int job = 0; job < 2 * most_rounds; ++job) {
    const bool is_b = (job + leader) % 2 == 1;
    const auto [decode, prefill] = rates(job);
    v1::RunRecord record = WarmRun(job, is_b, decode * (is_b ? gain : 1));
    record.set_prefill_tok_s(prefill);
    record.add_flags(flag::kAutoRounds.name);
    results.Add(record);
    if (job % 2 == 0 || job < 5) continue;
    rows = CopiesOf(comparer.Rows(results, results, "A", threshold));
    if (JudgeCheck(rows).outcome != CheckOutcome::kUndecided) break;
  }
  return rows;
}

// One campaign's worth. Its drift takes its course over the first 36 jobs.
inline JobRates RatesWith(const Noise& noise, Simulation& chance) {
  return [noise, &chance, level = 100.0](int job) mutable {
    level *= std::exp(noise.wander * chance.Normal());
    const double luck = chance.Uniform() < noise.outliers ? 0.5 + (0.4 * chance.Uniform()) : 1;
    const double rate = level * luck * noise.drift.At(std::min(job / 36.0, 1.0));
    const double decode = rate * std::exp(noise.deviation * chance.Normal());
    return std::pair(decode, 5 * rate * std::exp(noise.deviation * chance.Normal()));
  };
}

// The medians of each job's warm runs.
inline std::vector<std::pair<double, double>> H100Jobs(const std::string& file) {
  std::map<std::uint32_t, std::pair<std::vector<double>, std::vector<double>>> by_position;
  for (const v1::RunRecord& run : H100Runs(file)) {
    by_position[run.position()].first.push_back(run.decode_tok_s());
    by_position[run.position()].second.push_back(run.prefill_tok_s());
  }
  std::vector<std::pair<double, double>> jobs;
  jobs.reserve(by_position.size());
  for (const auto& [position, runs] : by_position)
    jobs.emplace_back(Median(runs.first), Median(runs.second));
  return jobs;
}

// Stretches of six rounds, each from anywhere among `jobs`, which must outlive the result.
inline JobRates Replay(const std::vector<std::pair<double, double>>& jobs, Simulation& chance) {
  return [&jobs, &chance, start = std::size_t{0}](int job) mutable {
    constexpr int kStretch = 12;
    if (job % kStretch == 0) {
      start = static_cast<std::size_t>(chance.Uniform() *
                                       static_cast<double>(jobs.size() - kStretch + 1));
    }
    return jobs.at(start + (job % kStretch));
  };
}

}  // namespace paddock
