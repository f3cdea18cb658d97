#pragma once

#include <memory>
#include <stop_token>

#include "agent/page_server/site.h"
#include "paddock/v1/report.pb.h"

namespace paddock::agent {

// What differs for a device at the end of a cable: it comes and goes, and can't reach the loopback
// address. Whoever implements this also tells the agent's state of the device. Thread-safe.
class AttachedDevice {
 public:
  virtual ~AttachedDevice() = default;

  // Whether the device can take a job.
  [[nodiscard]] virtual bool IsReady() const = 0;
  // Returns when it can, or when stopped.
  virtual void AwaitReady(const std::stop_token& stop) = 0;
  // Asked to stop when the device is unplugged, and already so if it is.
  [[nodiscard]] virtual std::stop_token Presence() const = 0;
  // A site that the device can reach, for as long as the result is kept.
  virtual std::shared_ptr<Site> OpenSite(const std::stop_token& stop) = 0;
  // After each attempt, with the Presence() of its start. Makes it a lab fault if the device itself
  // spoiled it.
  virtual void Review(v1::Report& report, const std::stop_token& presence,
                      const std::stop_token& stop) = 0;
};

}  // namespace paddock::agent
