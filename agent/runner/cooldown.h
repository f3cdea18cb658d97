// What comes between fetching a job's files and launching its browser.
#pragma once

#include <chrono>
#include <stop_token>

#include "agent/devices/device.h"
#include "agent/report/report_builder.h"
#include "paddock/v1/agent.pb.h"
#include "proto/base/waiting.h"

namespace paddock::agent {

// Sleeps for the job's cooldown, then while the device is known to be hot, and then while it is
// known to be busy, within the job's patience for each. Sets the report's `cooldown` and
// `state_before`. Throws if stopped.
void CoolDown(const v1::Job& job, const Device& device, ReportBuilder& evidence,
              const std::stop_token& stop,
              Clock::duration reading_interval = std::chrono::seconds(5));

}  // namespace paddock::agent
