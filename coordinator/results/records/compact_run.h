// What rules and rows need of a run record, in a tenth of its memory.
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "coordinator/results/metrics/metrics.h"
#include "coordinator/results/run_kinds.h"
#include "paddock/v1/results.pb.h"

namespace paddock {

// What many runs have in common.
struct RunTraits {
  explicit RunTraits(const v1::RunRecord& record);

  // The record's other fields that rules and rows read. None says where or when it was run.
  v1::RunRecord fields;
  v1::Subject subject;
  std::string subject_key;
  RunStatus status;
  Regime regime;
  // It counts unless a rule that looks at other runs says otherwise.
  bool eligible;
  // The lab did not see it through.
  bool spoils_try;
};

// Keeps one copy of each.
class TraitPool {
 public:
  const RunTraits& Of(const v1::RunRecord& record);
  // An estimate.
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  std::unordered_map<std::string, RunTraits> by_content_;
  std::size_t bytes_ = 0;
};

struct CompactRun {
  CompactRun(const v1::RunRecord& record, const RunTraits& shared);

  [[nodiscard]] bool counts_in_try() const { return traits->eligible && !superseded; }
  [[nodiscard]] bool counts() const { return counts_in_try() && !stalled; }

  const RunTraits* traits;
  // DeviceRuns sets it. Equal names have one address.
  const std::string* device_class = nullptr;
  std::optional<std::uint32_t> round;
  std::optional<std::uint32_t> position;
  // From 1.
  std::uint32_t attempt;
  // Memory was short, and no other program took the processors.
  bool only_short_of_memory;
  // What the rules have found, from other runs.
  bool superseded = false;
  bool stalled = false;
  // By Metric::index(), and zero where it is not given.
  std::bitset<kMetrics.size()> given;
  std::array<double, kMetrics.size()> figures{};
  // In milliseconds, and zero where the record doesn't say.
  double first_wait;
  double usual_wait;
  double longest_wait;
  double decoding_time;
  std::optional<google::protobuf::Timestamp> started_at;
};

// The runs of one job, or one imported record.
struct JobRuns {
  // Its place in the device's order, and then what breaks a tie.
  std::pair<std::uint64_t, std::size_t> place;
  // Equal names have one address.
  const std::string* arm = nullptr;
  std::vector<CompactRun> runs;
};

}  // namespace paddock
