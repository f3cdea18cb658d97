#pragma once

#include <functional>
#include <memory>
#include <stop_token>

#include "agent/cache/artifact_cache.h"
#include "agent/connection/lab_calls.h"
#include "agent/devices/device.h"
#include "agent/os/sleep_watch.h"

namespace paddock::agent {

// What the workers of one agent share.
struct WorkerContext {
  LabCalls& lab;
  ArtifactCache& artifacts;
  ClockSource read_clocks = ReadClocks;
  // The computer stays awake for as long as a worker holds the result.
  std::function<std::shared_ptr<void>()> keep_awake = [] { return nullptr; };
};

// Takes a job, runs it and delivers its report, over and over, until stopped or until the device
// has gone for good.
void Work(Device& device, const WorkerContext& context, const std::stop_token& stop);

}  // namespace paddock::agent
