#include "coordinator/results/table/failure_table.h"

#include "coordinator/results/causes.h"

namespace paddock {
namespace {

v1::FailureRow RowOf(const v1::RunRecord& record) {
  v1::FailureRow row;
  row.set_error_cause(record.error_cause());
  row.set_error_category(record.error_category());
  row.set_error_phase(record.error_phase());
  row.set_error_fault(record.error_fault());
  row.set_device_class(record.device_class());
  row.set_arm(record.arm());
  row.set_workload(record.workload());
  row.set_check(record.check());
  row.set_advice(CauseNamed(record.error_cause())->advice);
  row.set_device(record.device());
  row.set_attempt_id(record.attempt_id());
  row.set_error_message(record.error_message());
  row.set_console(record.console());
  row.set_browser_log(record.browser_log());
  return row;
}

}  // namespace

void FailureTable::Add(const v1::RunRecord& record) {
  if (record.status() != "failed") return;
  Group& group =
      groups_[{record.error_cause(), record.device_class(), record.arm(), record.workload(),
               record.check(), record.error_phase(), record.error_fault()}];
  if (group.devices.empty()) group.row = RowOf(record);
  group.devices.insert(record.device());
  group.row.set_failures(group.row.failures() + 1);
  group.row.set_devices(group.devices.size());
}

std::vector<v1::FailureRow> FailureTable::Rows() const {
  std::vector<v1::FailureRow> rows;
  rows.reserve(groups_.size());
  for (const auto& [key, group] : groups_) rows.push_back(group.row);
  return rows;
}

}  // namespace paddock
