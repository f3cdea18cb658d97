#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>

#include "coordinator/scheduler/scheduler.h"
#include "coordinator/service/base/process_state.h"
#include "coordinator/service/devices/device_registry.h"
#include "paddock/v1/agent.pb.h"

namespace paddock {

// Leases and settles the health checks of browsers that are in quarantine.
class QuarantineChecks {
 public:
  QuarantineChecks(Database& database, ProcessState& process, DeviceRegistry& devices,
                   Scheduler& scheduler)
      : database_(database), process_(process), devices_(devices), scheduler_(scheduler) {}

  // `pinned` is the campaign of HealthCheckFile().
  void Enable(v1::Campaign pinned) { process_.health_check = std::move(pinned); }
  // Null where none is due, or the device is busy.
  const Lease* Grant(DeviceId device);
  // Of the check that the device holds.
  [[nodiscard]] const v1::Job& MessageOf(DeviceId device) const { return leased_.at(device); }
  // Gives the browser, if it failed.
  std::optional<std::string> Settle(const Lease& lease, const v1::Report& report);

 private:
  Database& database_;
  ProcessState& process_;
  DeviceRegistry& devices_;
  Scheduler& scheduler_;
  std::map<DeviceId, v1::Job> leased_;
};

}  // namespace paddock
