#include "coordinator/results/table/row_key.h"

#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <charconv>

#include "coordinator/results/run_kinds.h"
#include "coordinator/results/subject.h"

namespace paddock {
namespace {

// The others are in the order of the alphabet.
std::string WarmFirst(Regime regime) { return regime == Regime::kWarm ? "" : WireName(regime); }

}  // namespace

std::string Sortable(std::uint64_t number) { return fmt::format("{:016x}", number); }

std::int64_t NumberIn(const std::string& sortable) {
  std::int64_t number = 0;
  std::from_chars(sortable.data(), sortable.data() + sortable.size(), number, 16);
  return number;
}

RowKey RowKeyOf(const v1::ResultRow& row) {
  return {row.device_class(), row.workload(), row.arm(), KeyOf(row.subject()),
          WarmFirst(RegimeOf(row))};
}

RowKey RowKeyOf(const v1::FailureRow& row) {
  return {row.error_cause(), row.device_class(), row.arm(),        row.workload(),
          row.check(),       row.error_phase(),  row.error_fault()};
}

RowKey RowKeyOf(const v1::Comparison& row) {
  return {row.device_class(),
          row.workload(),
          row.arm(),
          row.baseline(),
          WarmFirst(RegimeOf(row)),
          row.metric(),
          KeyOf(row.subject()),
          absl::StrJoin(row.differences(), "\n")};
}

}  // namespace paddock
