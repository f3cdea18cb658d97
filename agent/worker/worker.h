#pragma once

#include <functional>
#include <memory>
#include <stop_token>

#include "agent/cache/artifact_cache.h"
#include "agent/connection/agent_state.h"
#include "agent/connection/report_uploader.h"
#include "agent/devices/device.h"
#include "agent/os/sleep_watch.h"

namespace paddock::agent {

// What the workers of one agent share.
struct WorkerContext {
  AgentState& agent_state;
  ReportUploader& uploader;
  ArtifactCache& artifacts;
  ClockSource read_clocks = ReadClocks;
  // The computer stays awake for as long as a worker holds the result.
  std::function<std::shared_ptr<void>()> keep_awake = [] { return nullptr; };
};

// Takes a job, runs it and delivers its report, over and over, until stopped or until the device
// has gone for good.
void Work(Device& device, const WorkerContext& context, const std::stop_token& stop);

}  // namespace paddock::agent
