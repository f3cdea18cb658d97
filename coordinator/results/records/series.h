// Run records gathered by what they measured. Tables and comparisons are both made from these.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "coordinator/results/records/agreement.h"
#include "paddock/v1/results.pb.h"

namespace paddock {

// The figures whose medians are published. Each is a field of run records and of result rows.
inline constexpr std::array<const char*, 9> kMetrics = {
    "decode_tok_s",       "prefill_tok_s",      "ttft_ms", "inter_token_p50_ms",
    "inter_token_p95_ms", "inter_token_p99_ms", "load_ms", "energy_per_token_j",
    "empty_wait_ms"};
inline constexpr std::size_t kDecode = 0;
inline constexpr std::size_t kPrefill = 1;

inline constexpr std::size_t kFewestRounds = 3;

// The counted runs of one arm in one round, in one regime.
struct Round {
  std::optional<std::uint32_t> position;
  bool busy_host = false;
  // It was busy for lack of memory alone, which the arm itself may have caused.
  bool only_short_of_memory = false;
  std::array<std::vector<double>, kMetrics.size()> values;
};

// By number. A record with no round is one of its own, under a negative number.
using Rounds = std::map<std::int64_t, Round>;

// The figure of each round that has the metric: the median of its runs.
std::vector<double> FiguresOf(const Rounds& rounds, std::size_t metric);

// The counted runs of one subject in one regime.
struct Series {
  v1::Subject subject;
  std::map<std::string, Rounds> rounds_by_device;
  std::set<std::string> flags;
  std::set<std::string> charging;
  std::set<std::string> low_power;
  std::set<std::string> thermal;
  std::set<std::uint32_t> prompt_lengths;
  std::optional<Agreement> worst_agreement;
  std::set<std::string> energy_meters;
  std::optional<std::uint64_t> peak_memory_bytes;
  std::optional<google::protobuf::Timestamp> first_start;

  // `flags`, and those that follow from the runs together.
  [[nodiscard]] std::set<std::string> AllFlags(const std::string& regime) const;
};

// The records of one subject that are not counted.
struct ExcludedRuns {
  v1::Subject subject;
  // Under the empty name are those of whole jobs, which every regime lacks.
  std::map<std::string, std::set<std::string>> flags_by_regime;
  std::uint32_t failures = 0;
  std::uint32_t not_run = 0;
  std::set<std::string> causes;
  // By what it starts with, the first message of each kind.
  std::map<std::string, std::string> reasons;

  // Those that tell of what the figures of a regime lack.
  [[nodiscard]] std::set<std::string> FlagsFor(const std::string& regime) const;
};

// How one arm fared on one device.
struct Health {
  bool measured = false;
  bool checked = false;
  bool unchecked = false;
  bool inconsistent = false;
  bool unfinished = false;
  bool cut_short = false;
  // Nothing is expected of it: another device took its place, or the campaign rules its model out.
  bool excused = false;
  // The device lacks what the arm needs, as was known at submission.
  bool ruled_out = false;
  // Failures that are the arm's own fault.
  std::uint32_t failures = 0;
  // Times that the browser ended while the engine was at work, which either may have caused.
  std::uint32_t crashes = 0;
  // Those in which a run stalled, or was impossible.
  std::set<std::uint32_t> spoiled_rounds;
  // Any of those, or a lab fault that the arm may have brought about.
  bool went_wrong = false;
};

// One arm in one device class and workload. The keys are those of subjects.
struct ArmResults {
  std::map<std::string, std::map<std::string, Series>> series_by_subject_and_regime;
  std::map<std::string, ExcludedRuns> excluded_by_subject;
  std::map<std::string, Health> health_by_device;
};

// One campaign's records, which may be added in any order.
class CampaignResults {
 public:
  using ByArm = std::map<std::string, ArmResults>;
  using ByClassAndWorkload = std::map<std::pair<std::string, std::string>, ByArm>;

  void Add(const v1::RunRecord& record);
  [[nodiscard]] const ByClassAndWorkload& parts() const { return parts_; }

 private:
  ByClassAndWorkload parts_;
};

}  // namespace paddock
