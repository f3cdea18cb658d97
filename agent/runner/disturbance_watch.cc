#include "agent/runner/disturbance_watch.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <utility>

namespace paddock::agent {
namespace {

// The load is made of running totals, so little is lost between two readings.
constexpr int kLooksPerLoadReading = 5;
// A driver that is slow to answer is asked less often, so that it takes 0.2% of the time at most.
constexpr int kPausePerGpuSample = 500;
// One answer that was held up must not end the sampling.
constexpr Clock::duration kLongestGpuPause = std::chrono::seconds(15);

}  // namespace

DisturbanceWatch::DisturbanceWatch(const Sensors& sensors, v1::Backend backend,
                                   Clock::duration interval)
    : sensors_(sensors), on_gpu_(sensors.sample_gpu && backend != v1::BACKEND_CPU) {
  if (sensors.read_load) load_.emplace(sensors.read_load);
  if (load_ || on_gpu_) ticker_.emplace(interval, [this] { Look(); });
}

void DisturbanceWatch::Finish(v1::Report& report) {
  if (std::exchange(finished_, true)) return;
  ticker_.reset();
  if (load_) {
    load_->Update();
    *report.mutable_host_load() = load_->load();
  }
  if (!throttle_reasons_.empty()) {
    worst_.mutable_gpu_throttle()->set_value(absl::StrJoin(throttle_reasons_, ","));
  }
  if (worst_.ByteSizeLong() > 0) *report.mutable_state_during() = worst_;
}

void DisturbanceWatch::Look() {
  if (load_ && ++looks_ % kLooksPerLoadReading == 0) load_->Update();
  if (on_gpu_ && Clock::now() >= next_gpu_sample_) SampleGpu();
}

void DisturbanceWatch::SampleGpu() {
  const Clock::time_point start = Clock::now();
  const v1::HardwareState state = sensors_.sample_gpu();
  next_gpu_sample_ =
      start + std::min(kPausePerGpuSample * (Clock::now() - start), kLongestGpuPause);

  const v1::Reading& throttle = state.gpu_throttle();
  const bool throttled = state.has_gpu_throttle() && throttle.value() != "none";
  if (throttled || (state.has_gpu_throttle() && throttle_reasons_.empty())) {
    *worst_.mutable_gpu_throttle() = throttle;
  }
  if (throttled) {
    for (const auto reason : absl::StrSplit(throttle.value(), ','))
      throttle_reasons_.emplace(reason);
  }
  if (const v1::Gauge& others = state.other_gpu_processes();
      others.has_value() && others.value() >= worst_.other_gpu_processes().value()) {
    *worst_.mutable_other_gpu_processes() = others;
  }
}

}  // namespace paddock::agent
