#include "coordinator/service/jobs/quarantine_checks.h"

#include "coordinator/service/jobs/health_check.h"

namespace paddock {

const Lease* QuarantineChecks::Grant(DeviceId device) {
  const KnownDevice& known = devices_.at(device);
  const std::string* browser = known.health.DueForCheck(process_.environment.now());
  if (browser == nullptr || !process_.health_check) return nullptr;
  const Lease* lease = scheduler_.GrantBetweenBlocks(
      kHealthCheck, device, process_.environment.new_id(),
      {.timeout = FromProto(process_.health_check->timeout())}, process_.environment.now());
  if (lease == nullptr) return nullptr;
  store::AddLoneAttempt(database_, lease->attempt_id(), device);
  leased_[device] =
      HealthCheckJob(*process_.health_check, known.description, *browser,
                     known.health.quarantines().at(*browser).backend, lease->attempt_id());
  return lease;
}

std::optional<std::string> QuarantineChecks::Settle(const Lease& lease, const v1::Report& report) {
  const DeviceId device = lease.device();
  const std::string browser = leased_.extract(device).mapped().browser();
  scheduler_.Settle(report.attempt_id(), {}, process_.environment.now());
  ++process_.counts.health_checks;
  if (report.ending() == v1::ENDING_INTERRUPTED || !process_.health_check) return std::nullopt;
  const std::string fault = FaultInHealthCheck(*process_.health_check, report);
  devices_.NoteHealthCheck(device, browser, report.attempt_id(), fault);
  return fault.empty() ? std::nullopt : std::optional(browser);
}

}  // namespace paddock
