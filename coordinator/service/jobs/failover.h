#pragma once

#include <string>

#include "coordinator/service/devices/candidates.h"
#include "coordinator/service/jobs/dispatcher.h"

namespace paddock {

// Gives up the jobs that a device can't run, and finds another device for them where it may.
class Failover {
 public:
  Failover(const ProcessState& process, AgentConnections& connections, DeviceRegistry& devices,
           Scheduler& scheduler, const Candidates& candidates, OpenCampaigns& campaigns,
           Dispatcher& dispatcher)
      : process_(process),
        connections_(connections),
        devices_(devices),
        scheduler_(scheduler),
        candidates_(candidates),
        campaigns_(campaigns),
        dispatcher_(dispatcher) {}

  // If its device was revoked, or is not the hardware that it was.
  void GiveUpIfDeviceIsGone(QueueId queue);
  // Lets time pass for the queues that wait, and gives up on those that are out of patience.
  void Wait(Duration elapsed);
  // For a browser that has failed its health check.
  void GiveUpBrowser(DeviceId device, const std::string& browser);
  // With no replacement. Its running job is revoked. `reason` is from `not_run`.
  void Close(QueueId queue, const char* reason);

 private:
  void OutOfPatience(QueueId queue);
  void GiveUp(QueueId queue, const char* reason);
  void DropBlockedArms(QueueId queue);
  // Returns whether there is one. It must have `browser`, if that is given.
  bool FindReplacement(QueueId queue, const std::string& browser = "");

  const ProcessState& process_;
  AgentConnections& connections_;
  DeviceRegistry& devices_;
  Scheduler& scheduler_;
  const Candidates& candidates_;
  OpenCampaigns& campaigns_;
  Dispatcher& dispatcher_;
};

}  // namespace paddock
