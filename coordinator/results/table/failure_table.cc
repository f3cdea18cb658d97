#include "coordinator/results/table/failure_table.h"

#include <utility>

#include "coordinator/results/causes.h"

namespace paddock {
namespace {

v1::FailureRow RowOf(const Failures& failures) {
  const v1::RunRecord& record = failures.first;
  v1::FailureRow row;
  row.set_error_cause(record.error_cause());
  row.set_error_category(record.error_category());
  row.set_error_phase(record.error_phase());
  row.set_error_fault(record.error_fault());
  row.set_check(record.check());
  row.set_failures(failures.count);
  row.set_devices(failures.devices.size());
  row.set_advice(CauseNamed(record.error_cause())->advice);
  row.set_device(record.device());
  row.set_attempt_id(record.attempt_id());
  row.set_error_message(record.error_message());
  row.set_console(record.console());
  row.set_browser_log(record.browser_log());
  return row;
}

}  // namespace

SharedRows<v1::FailureRow> FailureRows(const CampaignResults& results, const AnyOf& classes) {
  SharedRows<v1::FailureRow> rows;
  for (const auto& [part, arms] : results.parts()) {
    if (!classes.Allows(part.first)) continue;
    for (const auto& [name, arm] : arms) {
      for (const auto& [kind, failures] : arm.failures_by_kind) {
        v1::FailureRow row = RowOf(failures);
        row.set_device_class(part.first);
        row.set_workload(part.second);
        row.set_arm(name);
        rows.push_back(Share(std::move(row)));
      }
    }
  }
  SortByKey(rows);
  return rows;
}

}  // namespace paddock
