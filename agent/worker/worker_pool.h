#pragma once

#include <memory>
#include <stop_token>

#include "agent/connection/lab_calls.h"
#include "agent/devices/provider.h"
#include "agent/worker/worker.h"
#include "proto/base/waiting.h"

namespace paddock::agent {

// Tells the lab of the providers' devices as they come and go, and gives each a worker.
class WorkerPool {
 public:
  // Returns once the devices that are there now are described.
  WorkerPool(DeviceProviders providers, LabCalls& lab, const std::stop_token& stop);

  // Returns after a shutdown, when the workers and the providers have ended. A worker that fails
  // brings one about, and its error is thrown. Call it once.
  void Run(WorkerContext context, std::stop_source& shutdown);

 private:
  std::shared_ptr<void> KeepComputerAwake();

  // Those that are ready and have no worker yet.
  Mailbox<std::shared_ptr<Device>> new_devices_;
  // Last, so that their threads end first.
  DeviceProviders providers_;
};

}  // namespace paddock::agent
