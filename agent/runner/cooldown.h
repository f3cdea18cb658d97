#pragma once

#include <chrono>
#include <stop_token>

#include "agent/devices/device.h"
#include "agent/report/report_builder.h"
#include "agent/runner/auto_rest.h"
#include "paddock/v1/agent.pb.h"
#include "proto/base/waiting.h"

namespace paddock::agent {

// What comes between fetching a job's files and launching it. One serves all of a device's jobs.
class Cooldown {
 public:
  // `device` must outlive it.
  explicit Cooldown(const Device& device,
                    Clock::duration reading_interval = std::chrono::seconds(5))
      : device_(device), reading_interval_(reading_interval) {}

  // Sleeps for the job's cooldown, or for as much of it as the device needs, then while the device
  // is known to be hot, and then while it is known to be busy, within the job's patience for each.
  // Sets the report's `cooldown` and `state_before`. Throws if stopped.
  void Rest(const v1::Job& job, ReportBuilder& builder, const std::stop_token& stop);
  // After every job, for the automatic cooldowns that follow.
  void NoteWork(const v1::Job& job, const v1::Report& report);

 private:
  class Sleeper;

  void AwaitCool(Clock::duration patience, Sleeper& sleeper, ReportBuilder& builder) const;
  void AwaitQuiet(Clock::duration patience, Sleeper& sleeper, ReportBuilder& builder) const;
  void ReadAgain(v1::HardwareState& state) const;

  const Device& device_;
  Clock::duration reading_interval_;
  AutoRest auto_rest_;
  bool last_was_busy_ = false;
};

}  // namespace paddock::agent
