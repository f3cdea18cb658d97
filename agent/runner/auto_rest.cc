#include "agent/runner/auto_rest.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace paddock::agent {
namespace {

using std::chrono::seconds;

// Most sensors count in whole degrees.
constexpr double kSensorStep = 1;
// What a chip may keep of its warmth while it is too cool for that to slow it, if a job hardly
// warms it.
constexpr double kHarmlessWarming = 3;
constexpr double kSlightWarming = 2;
constexpr seconds kTemperatureInterval{1};
constexpr seconds kSettlingTime{3};
// Once it has fallen, since its last degrees go slowly.
constexpr seconds kLongSettlingTime{12};

// A sag makes rests this many times as long. They shrink again ever faster, as it may have been
// noise.
constexpr double kLonger = 4;
constexpr double kShorter = 0.95;
constexpr double kMostRestOverWork = 1000;
constexpr int kRestsInVainThatRuleOutHeat = 2;

double MeanOf(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

// Heat only builds up during a job, so what a run gains on an earlier one is some other noise.
double LargestRise(const std::vector<double>& logs) {
  double rise = 0;
  double lowest = logs.front();
  for (const double log : logs) {
    rise = std::max(rise, log - lowest);
    lowest = std::min(lowest, log);
  }
  return rise;
}

}  // namespace

void SagWatch::Note(const FinishedJob& job) {
  if (job.rates.empty()) return;
  std::vector<double> logs(job.rates.size());
  std::ranges::transform(job.rates, logs.begin(), [](double rate) { return std::log(rate); });
  // How far a run lies from the line through its neighbours, which heat hardly bends.
  for (std::size_t run = 2; run < logs.size(); ++run) {
    jitters_.push_back(std::abs(logs[run] - (2 * logs[run - 1]) + logs[run - 2]) / 2);
  }
  const double tolerance = std::max(Tolerance(), 2 * LargestRise(logs));
  std::ranges::sort(logs);
  const double figure = logs[logs.size() / 2];
  const auto [rested, is_first] = rested_by_kind_.try_emplace(job.kind, figure);
  if (is_first) return;
  const double depth = rested->second - figure;
  // The kind's first job may itself have been on a warm device.
  if (depth < -tolerance) rested->second = figure - (tolerance / 2);

  const bool was_low = std::exchange(last_was_low_, depth > tolerance);
  if (!last_was_low_) {
    sag_.reset();
    rest_over_work_ = std::max(1.0, rest_over_work_ * std::pow(kShorter, ++sound_jobs_));
  } else if (sag_ || was_low || depth > 2 * tolerance) {
    Lengthen(depth);
  }
}

double SagWatch::Tolerance() const {
  return std::max(least_tolerance_, jitters_.empty() ? 0 : 2 * MeanOf(jitters_));
}

void SagWatch::Lengthen(double depth) {
  sound_jobs_ = 0;
  if (!sag_) {
    sag_ = {.rest_over_work_before = rest_over_work_, .depth = depth};
  } else if (depth < sag_->depth - std::max(Tolerance() / 2, sag_->depth / 4)) {
    // It helps, and so is heat.
    sag_ = {.rest_over_work_before = rest_over_work_, .depth = depth};
    rest_over_work_ /= 2;
  } else if (++sag_->rests_in_vain == kRestsInVainThatRuleOutHeat) {
    // This device's speed wanders for some other reason, which no rest mends.
    rest_over_work_ = std::exchange(sag_, std::nullopt)->rest_over_work_before;
    least_tolerance_ = 2 * Tolerance();
    rested_by_kind_.clear();
    last_was_low_ = false;
    return;
  }
  rest_over_work_ = std::min(rest_over_work_ * kLonger, kMostRestOverWork);
}

void AutoRest::Note(const FinishedJob& job) {
  if (last_ && job.campaign.empty()) {
    last_->work = job.work;
    last_->ended_at = job.ended_at;
    return;
  }
  if (last_ && last_->campaign != job.campaign) sag_ = {};
  sag_.Note(job);
  last_ = job;
}

v1::RestReason AutoRest::Rest(const RestingDevice& device, Clock::duration limit) {
  const Clock::duration idle = last_ ? device.now() - last_->ended_at : limit;
  // Only a sensor tells what else the device did meanwhile, such as a build.
  if (const std::optional<double> celsius = device.read_celsius()) {
    if (!rested_celsius_ || (idle >= limit && *celsius <= device.cool_celsius)) {
      return Settle(device, *celsius, limit);
    }
    return AwaitTemperature(device, *celsius, device.now() + limit);
  }
  // Half, or two agents that wait for each other's rests would rest ever longer.
  Clock::duration wanted = device.waited / 2;
  if (idle < limit) {
    const auto after_job = std::chrono::round<Clock::duration>(last_->work * sag_.rest_over_work());
    wanted = std::max(wanted, std::min(after_job, limit) - idle);
  } else if (wanted < seconds(1)) {
    return v1::REST_REASON_IDLE;
  }
  device.sleep(std::min(wanted, limit));
  if (wanted >= limit - (idle < limit ? idle : Clock::duration())) return v1::REST_REASON_LIMIT;
  return sag_.rest_over_work() > 1 ? v1::REST_REASON_SAG : v1::REST_REASON_WORK;
}

// Nobody knows what the device did before, so it is rested once its temperature stops falling.
v1::RestReason AutoRest::Settle(const RestingDevice& device, double celsius,
                                Clock::duration limit) {
  const Clock::time_point deadline = device.now() + limit;
  v1::RestReason reason = v1::REST_REASON_IDLE;
  for (bool falls = celsius > device.cool_celsius; falls;) {
    if (device.now() >= deadline) {
      reason = v1::REST_REASON_LIMIT;
      break;
    }
    const seconds time = reason == v1::REST_REASON_IDLE ? kSettlingTime : kLongSettlingTime;
    device.sleep(std::min<Clock::duration>(time, deadline - device.now()));
    const double before = std::exchange(celsius, device.read_celsius().value_or(celsius));
    falls = celsius < before;
    reason = v1::REST_REASON_TEMPERATURE;
  }
  rested_celsius_ = started_celsius_ = celsius;
  return reason;
}

v1::RestReason AutoRest::AwaitTemperature(const RestingDevice& device, double celsius,
                                          Clock::time_point deadline) {
  const double kept = celsius - started_celsius_ <= kSlightWarming ? kHarmlessWarming : kSensorStep;
  const double target =
      std::clamp(device.cool_celsius, *rested_celsius_ + kSensorStep, *rested_celsius_ + kept);
  while (celsius > target) {
    if (device.now() >= deadline) {
      // It is as rested as any cooldown makes it, so the room has warmed.
      rested_celsius_ = started_celsius_ = celsius;
      return v1::REST_REASON_LIMIT;
    }
    device.sleep(std::min<Clock::duration>(kTemperatureInterval, deadline - device.now()));
    celsius = device.read_celsius().value_or(celsius);
  }
  started_celsius_ = celsius;
  rested_celsius_ = std::min(*rested_celsius_, celsius);
  return v1::REST_REASON_TEMPERATURE;
}

}  // namespace paddock::agent
