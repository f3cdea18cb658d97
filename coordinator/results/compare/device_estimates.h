// What each device says by itself of one arm against its baseline.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "coordinator/results/compare/arm_health.h"
#include "coordinator/results/compare/effect.h"
#include "coordinator/results/compare/interleaved_fit.h"
#include "coordinator/results/records/series.h"

namespace paddock {

struct DeviceEstimate {
  std::string device;
  // The arm's rounds behind it.
  std::size_t rounds = 0;
  // Of the medians.
  double rough_log_ratio = 0;
  std::optional<Effect> effect;
  // Of that effect.
  double p_value = 1;
  // Why there is no effect.
  const char* reason = "";
  // The host was quiet in too few rounds, so busy ones count too.
  bool busy_host = false;
  // Those in which only one side was busy, or far too slow.
  BadRounds set_aside;
};

// For each device that has figures of both series.
std::vector<DeviceEstimate> EstimateByDevice(const Series& arm, const Series& baseline,
                                             const Metric& metric, bool across_campaigns,
                                             InterleavedFitter& fitter, Growth growth);

// Of those that have one.
std::vector<Effect> EffectsOf(const std::vector<DeviceEstimate>& estimates);

}  // namespace paddock
