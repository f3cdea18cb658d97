#include "coordinator/results/table/row_filter.h"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/results/run_kinds.h"
#include "proto/base/error.h"

namespace paddock {

AnyOf::AnyOf(const List& values, const char* field, const Words& choices) : AnyOf(values) {
  for (const std::string& value : values_) {
    if (std::ranges::count(choices, value) > 0) continue;
    const std::string start = value.substr(0, 60);
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("`{}` has \"{}\"; {}", field, start, SuggestSpelling(start, choices)));
  }
}

bool AnyOf::AllowsOneOf(const List& values) const {
  return values_.empty() ||
         std::ranges::any_of(values, [&](const auto& value) { return values_.contains(value); });
}

RowPicker::RowPicker(const v1::RowFilter& filter, const google::protobuf::Descriptor& kind)
    : device_classes_(filter.device_classes()),
      arms_(filter.arms()),
      workloads_(filter.workloads()),
      regimes_(filter.regimes(), "regimes", WireNames<Regime>()),
      devices_(filter.devices()),
      statuses_(filter.statuses(), "statuses", WireNames<RunStatus>()),
      models_(filter.models()),
      quants_(filter.quants()),
      browsers_(filter.browsers()),
      backends_(filter.backends()),
      engines_(filter.engines()),
      error_causes_(filter.error_causes()) {
  const auto refuse = [&](const char* field, const AnyOf& list) {
    if (list.empty()) return;
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("a {} can't be filtered by `{}`; StreamRuns takes every filter",
                            kind.name(), field));
  };
  if (&kind == v1::RunRecord::descriptor()) return;
  refuse("devices", devices_);
  refuse("statuses", statuses_);
  if (&kind != v1::FailureRow::descriptor()) return;
  refuse("regimes", regimes_);
  refuse("models", models_);
  refuse("quants", quants_);
  refuse("browsers", browsers_);
  refuse("backends", backends_);
  refuse("engines", engines_);
}

template <typename Row>
bool RowPicker::PicksPlace(const Row& row) const {
  return device_classes_.Allows(row.device_class()) && arms_.Allows(row.arm()) &&
         workloads_.Allows(row.workload());
}

template <typename Row>
bool RowPicker::PicksFigure(const Row& row) const {
  const v1::Subject& subject = row.subject();
  return PicksPlace(row) && regimes_.Allows(row.regime()) && models_.Allows(subject.model()) &&
         quants_.Allows(subject.quant()) && browsers_.Allows(subject.browser()) &&
         backends_.Allows(subject.backend()) && engines_.Allows(subject.engine());
}

bool RowPicker::Picks(const v1::RunRecord& record) const {
  return PicksFigure(record) && devices_.Allows(record.device()) &&
         statuses_.Allows(record.status()) && error_causes_.Allows(record.error_cause());
}

bool RowPicker::Picks(const v1::ResultRow& row) const {
  return PicksFigure(row) && error_causes_.AllowsOneOf(row.error_causes());
}

bool RowPicker::Picks(const v1::FailureRow& row) const {
  return PicksPlace(row) && error_causes_.Allows(row.error_cause());
}

bool RowPicker::Picks(const v1::Comparison& row) const {
  return PicksFigure(row) && error_causes_.AllowsOneOf(row.error_causes());
}

}  // namespace paddock
