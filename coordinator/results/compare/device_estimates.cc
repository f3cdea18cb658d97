#include "coordinator/results/compare/device_estimates.h"

#include <algorithm>
#include <cmath>

#include "coordinator/results/flags.h"
#include "coordinator/results/statistics.h"

namespace paddock {
namespace {

// One side's figure in one round.
struct Figure {
  Sample sample;
  bool busy;
  // Like `busy`, of the other side in that round. Where there is no such round, it is `busy`.
  bool partner_busy;
};

using Figures = std::vector<Figure>;

// Memory that is short in every round of an arm is part of its result.
bool IsAlwaysShortOfMemory(const Rounds& rounds) {
  return std::ranges::all_of(rounds,
                             [](const auto& round) { return round.second.only_short_of_memory; });
}

// A coarse clock can make a time zero, of which there is no ratio.
std::optional<double> MeritIn(const Round& round, const Metric& metric) {
  const double figure = FigureIn(round, metric).value_or(0);
  return figure > 0 ? std::optional(MeritOf(metric, figure)) : std::nullopt;
}

// Within a campaign, a round counts only if both sides have it.
Figures FiguresBeside(const Rounds& own, const Metric& metric, const Rounds& other,
                      const Metric& other_metric, bool across) {
  const bool own_can_be_busy = !IsAlwaysShortOfMemory(own);
  const bool other_can_be_busy = !IsAlwaysShortOfMemory(other);
  Figures figures;
  auto partner = other.begin();
  for (const auto& [number, round] : own) {
    while (partner != other.end() && partner->first < number) ++partner;
    const bool paired = !across && number > 0;
    const std::optional<double> merit = MeritIn(round, metric);
    if (!merit || (paired && (partner == other.end() || partner->first != number ||
                              !MeritIn(partner->second, other_metric)))) {
      continue;
    }
    const bool busy = own_can_be_busy && round.busy_host;
    figures.push_back(
        {.sample = {.position = round.position ? *round.position : std::nan(""), .merit = *merit},
         .busy = busy,
         .partner_busy = paired ? other_can_be_busy && partner->second.busy_host : busy});
  }
  return figures;
}

bool IsAny(const Figure& /*figure*/) { return true; }
bool IsQuiet(const Figure& figure) { return !figure.busy && !figure.partner_busy; }
bool IsLikePartner(const Figure& figure) { return figure.busy == figure.partner_busy; }
bool IsBusyAlone(const Figure& figure) { return figure.busy && !figure.partner_busy; }

std::vector<Sample> SamplesOf(const Figures& figures, bool (*wanted)(const Figure&)) {
  std::vector<Sample> samples;
  for (const Figure& figure : figures) {
    if (wanted(figure)) samples.push_back(figure.sample);
  }
  return samples;
}

double LogMedian(const std::vector<Sample>& samples) {
  std::vector<double> merits(samples.size());
  std::ranges::transform(samples, merits.begin(), &Sample::merit);
  return std::log(Median(merits));
}

struct Method {
  bool across;
  InterleavedFitter& fitter;
  Growth growth;
};

void FitSamples(const std::vector<Sample>& arm, const std::vector<Sample>& baseline,
                const Method& method, DeviceEstimate& estimate) {
  const auto is_unplaced = [](const Sample& sample) { return std::isnan(sample.position); };
  if (std::min(arm.size(), baseline.size()) < kFewestRounds) {
    estimate.reason = "the host was busy for one arm and not for the other";
  } else if (std::ranges::any_of(arm, is_unplaced) || std::ranges::any_of(baseline, is_unplaced)) {
    estimate.reason = "the records have no position, so drift can't be told from the arm";
  } else if (method.across) {
    estimate.effect = EffectAcrossCampaigns(arm, baseline);
  } else if (const auto fit = method.fitter.Fit(arm, baseline, method.growth)) {
    estimate.effect = fit->effect;
    estimate.set_aside.of_arm += fit->arm_outliers;
    estimate.set_aside.of_baseline += fit->baseline_outliers;
  } else {
    estimate.reason = "the arms were not interleaved, so drift can't be told from the arm";
  }
  if (!estimate.effect) return;
  estimate.rounds = arm.size();
  estimate.p_value = estimate.effect->PValue();
}

DeviceEstimate Estimate(const Figures& arm, const Figures& baseline, const Method& method) {
  DeviceEstimate estimate = {
      .rounds = arm.size(),
      .rough_log_ratio = LogMedian(SamplesOf(arm, IsAny)) - LogMedian(SamplesOf(baseline, IsAny)),
      .set_aside = {SamplesOf(arm, IsBusyAlone).size(), SamplesOf(baseline, IsBusyAlone).size()}};
  if (std::min(arm.size(), baseline.size()) < kFewestRounds) {
    estimate.reason = "the arms have fewer than 3 rounds in common";
    return estimate;
  }
  const bool arm_busy = SamplesOf(arm, IsQuiet).size() < kFewestRounds;
  const bool baseline_busy = SamplesOf(baseline, IsQuiet).size() < kFewestRounds;
  estimate.busy_host = arm_busy || baseline_busy;
  const auto wanted = arm_busy && baseline_busy ? IsLikePartner : IsQuiet;
  FitSamples(SamplesOf(arm, wanted), SamplesOf(baseline, wanted), method, estimate);
  return estimate;
}

// Against a side that has only its engine's counters, a side that was timed from outside gives its
// own too.
const Metric* LikeForLike(const Metric* metric, const Series& own, const Series& other) {
  const char* outside = flag::kOutsideClock.name;
  const bool alone_outside = own.flags.contains(outside) && !other.flags.contains(outside);
  return metric->is_rate() && alone_outside ? &ByOwnCounter(*metric) : metric;
}

}  // namespace

std::vector<DeviceEstimate> EstimateByDevice(const Series& arm, const Series& baseline,
                                             const Metric& metric, bool across_campaigns,
                                             InterleavedFitter& fitter, Growth growth) {
  const Metric& arms = *LikeForLike(&metric, arm, baseline);
  const Metric& baselines = *LikeForLike(&metric, baseline, arm);
  std::vector<DeviceEstimate> estimates;
  for (const auto& [device, rounds] : arm.rounds_by_device) {
    const auto other = baseline.rounds_by_device.find(device);
    if (other == baseline.rounds_by_device.end()) continue;
    const Figures of_arm = FiguresBeside(rounds, arms, other->second, baselines, across_campaigns);
    const Figures of_baseline =
        FiguresBeside(other->second, baselines, rounds, arms, across_campaigns);
    if (of_arm.empty() || of_baseline.empty()) continue;
    estimates.emplace_back(Estimate(of_arm, of_baseline, {across_campaigns, fitter, growth}))
        .device = device;
  }
  return estimates;
}

std::vector<Effect> EffectsOf(const std::vector<DeviceEstimate>& estimates) {
  std::vector<Effect> effects;
  for (const DeviceEstimate& estimate : estimates) {
    if (estimate.effect) effects.push_back(*estimate.effect);
  }
  return effects;
}

}  // namespace paddock
