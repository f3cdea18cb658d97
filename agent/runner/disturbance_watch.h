#pragma once

#include <chrono>
#include <optional>
#include <set>
#include <string>

#include "agent/base/ticker.h"
#include "agent/devices/sensors.h"
#include "paddock/v1/report.pb.h"

namespace paddock::agent {

// Follows what else uses a device while a job runs on it, and what holds its GPU down.
class DisturbanceWatch {
 public:
  // The launch is now. `sensors` must outlive it.
  DisturbanceWatch(const Sensors& sensors, v1::Backend backend,
                   Clock::duration interval = std::chrono::seconds(1));

  // Takes a last look, and sets `host_load` and `state_during`. Later calls change nothing.
  void Finish(v1::Report& report);

 private:
  void Look();
  void SampleGpu();

  const Sensors& sensors_;
  bool on_gpu_;
  std::optional<LoadMeter> load_;
  int looks_ = 0;
  Clock::time_point next_gpu_sample_;
  std::set<std::string> throttle_reasons_;
  v1::HardwareState worst_;
  bool finished_ = false;
  // Last, so that its thread ends first.
  std::optional<Ticker> ticker_;
};

}  // namespace paddock::agent
