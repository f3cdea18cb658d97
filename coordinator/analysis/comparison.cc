#include "coordinator/analysis/comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "coordinator/analysis/effect.h"
#include "coordinator/analysis/flags.h"
#include "coordinator/analysis/pairing.h"
#include "coordinator/analysis/statistics.h"

namespace paddock {
namespace {

constexpr double kSameWithin = 0.05;

struct Sides {
  const ArmResults& arm;
  const ArmResults& baseline;
  bool across_campaigns;
};

// One device's figures for the two sides.
struct DeviceSamples {
  std::vector<Sample> arm;
  std::vector<Sample> baseline;
  bool ordered = true;
};

// Within a campaign, a round counts only if both sides have it.
DeviceSamples SamplesOf(const Rounds& arm, const Rounds& baseline, std::size_t metric,
                        bool across) {
  DeviceSamples samples;
  const auto take = [&](const Rounds& own, const Rounds& other, std::vector<Sample>& into) {
    for (const auto& [number, round] : own) {
      const std::vector<double>& values = round.values.at(metric);
      if (values.empty() || (!across && number > 0 && !other.contains(number))) continue;
      samples.ordered = samples.ordered && round.position;
      into.push_back({.position = 1.0 * round.position.value_or(0), .rate = Median(values)});
    }
  };
  take(arm, baseline, samples.arm);
  take(baseline, arm, samples.baseline);
  return samples;
}

// Sets `reason` where there is none.
std::optional<Effect> EffectOf(const DeviceSamples& samples, bool across, std::string& reason) {
  if (std::min(samples.arm.size(), samples.baseline.size()) < kFewestRounds) {
    reason = "the arms have fewer than 3 rounds in common";
  } else if (!samples.ordered) {
    reason = "the records have no position, so drift can't be told from the arm";
  } else if (across) {
    return EffectAcrossCampaigns(samples.arm, samples.baseline);
  } else if (const auto effect = EffectUnderDrift(samples.arm, samples.baseline)) {
    return effect;
  } else {
    reason = "the arms were not interleaved, so drift can't be told from the arm";
  }
  return std::nullopt;
}

double LogMedian(const std::vector<Sample>& samples) {
  std::vector<double> rates(samples.size());
  std::ranges::transform(samples, rates.begin(), &Sample::rate);
  return std::log(Median(rates));
}

void SetInterval(const Effect& effect, v1::Comparison& row) {
  row.set_ratio(std::exp(effect.log_ratio));
  row.set_ci_low(std::exp(effect.log_ratio - effect.HalfWidth()));
  row.set_ci_high(std::exp(effect.log_ratio + effect.HalfWidth()));
  row.set_p_value(effect.PValue());
  if (row.ci_low() > 1) {
    row.set_verdict("faster");
  } else if (row.ci_high() < 1) {
    row.set_verdict("slower");
  } else if (row.ci_low() >= 1 - kSameWithin && row.ci_high() <= 1 + kSameWithin) {
    row.set_verdict("same");
  }
}

// Why two series may not be compared at all, or null.
const char* Obstacle(const Series& arm, const Series& baseline) {
  if (arm.flags.contains(flag::kSupportOnly.name) ||
      baseline.flags.contains(flag::kSupportOnly.name)) {
    return "a support sweep's speeds are never compared";
  }
  const v1::Subject& one = arm.subject;
  const v1::Subject& other = baseline.subject;
  const bool hashed = !one.workload_sha256().empty() && !other.workload_sha256().empty();
  if ((hashed && one.workload_sha256() != other.workload_sha256()) ||
      (one.has_max_tokens() && other.has_max_tokens() && one.max_tokens() != other.max_tokens())) {
    return "the workloads have one name, but are not the same work";
  }
  return nullptr;
}

// False where no device has figures of both series.
bool Estimate(const Series& arm, const Series& baseline, std::size_t metric, bool across,
              v1::Comparison& row) {
  std::vector<Effect> effects;
  std::vector<double> rough_log_ratios;
  std::uint32_t fitted_rounds = 0;
  std::uint32_t rounds = 0;
  std::string reason;
  for (const auto& [device, arm_rounds] : arm.rounds_by_device) {
    const auto other = baseline.rounds_by_device.find(device);
    if (other == baseline.rounds_by_device.end()) continue;
    const DeviceSamples samples = SamplesOf(arm_rounds, other->second, metric, across);
    if (samples.arm.empty() || samples.baseline.empty()) continue;
    rough_log_ratios.push_back(LogMedian(samples.arm) - LogMedian(samples.baseline));
    rounds += samples.arm.size();
    if (const std::optional<Effect> effect = EffectOf(samples, across, reason)) {
      effects.push_back(*effect);
      fitted_rounds += samples.arm.size();
    }
  }
  if (rough_log_ratios.empty()) return false;

  if (const char* obstacle = Obstacle(arm, baseline)) {
    row.set_reason(obstacle);
  } else if (effects.empty()) {
    row.set_reason(reason);
    row.set_n(rounds);
    row.set_devices(rough_log_ratios.size());
    row.set_ratio(
        std::exp(std::reduce(rough_log_ratios.begin(), rough_log_ratios.end()) / row.devices()));
  } else {
    row.set_n(fitted_rounds);
    row.set_devices(effects.size());
    SetInterval(PoolDevices(effects), row);
    if (const std::size_t unfitted = rough_log_ratios.size() - effects.size(); unfitted > 0) {
      row.set_reason(
          fmt::format("{} of {} devices left out: {}", unfitted, rough_log_ratios.size(), reason));
    }
  }
  return true;
}

// A device on which the baseline is no better, or was never tried, excuses the arm.
std::string RegressionInHealth(const Sides& sides) {
  std::string regression;
  for (const auto& [device, health] : sides.arm.health_by_device) {
    const auto other = sides.baseline.health_by_device.find(device);
    if (other == sides.baseline.health_by_device.end() || !other->second.measured) continue;
    const bool never_works = health.went_wrong && !health.measured;
    if (never_works || (health.arm_failed && !other->second.arm_failed)) return "fails";
    if (health.inconsistent && !other->second.inconsistent) regression = "inconsistent";
  }
  return regression;
}

// Returns the flags of what the two arms lack.
std::set<std::string> SetFailures(const Sides& sides, v1::Comparison& row) {
  std::set<std::string> causes;
  std::set<std::string> flags;
  const auto count = [&](const ArmResults& side) {
    std::uint32_t failures = 0;
    for (const auto& [key, omissions] : side.omissions_by_subject) {
      failures += omissions.failures;
      causes.insert(omissions.causes.begin(), omissions.causes.end());
      std::ranges::copy_if(omissions.flags, std::inserter(flags, flags.end()),
                           [](const std::string& flag) { return FlagNamed(flag).of_omission; });
    }
    return failures;
  };
  row.set_failures(count(sides.arm));
  row.set_baseline_failures(count(sides.baseline));
  row.mutable_error_causes()->Add(causes.begin(), causes.end());
  if (sides.across_campaigns) flags.insert(flag::kAcrossCampaigns.name);
  return flags;
}

std::set<std::string> FlagsOf(const Series& arm, const Series& baseline,
                              const std::string& regime) {
  std::set<std::string> flags = arm.AllFlags(regime);
  flags.merge(baseline.AllFlags(regime));
  const auto file = [](const v1::Subject& subject) {
    return subject.model_sha256().empty() ? subject.model() + subject.quant()
                                          : subject.model_sha256();
  };
  if (file(arm.subject) != file(baseline.subject)) {
    flags.insert(flag::kDeploymentProfiles.name);
  } else if (!file(arm.subject).empty() && !arm.prompt_lengths.empty() &&
             !baseline.prompt_lengths.empty() && arm.prompt_lengths != baseline.prompt_lengths) {
    flags.insert(flag::kTokenMismatch.name);
  }
  return flags;
}

void SetDifferences(const v1::Subject& arm, const v1::Subject& baseline, v1::Comparison& row) {
  const auto note = [&](const char* name, const std::string& one, const std::string& other) {
    if (!one.empty() && !other.empty() && one != other) {
      row.add_differences(fmt::format("{} {} against {}", name, one, other));
    }
  };
  note("quant", arm.quant(), baseline.quant());
  note("backend", arm.backend(), baseline.backend());
  if (arm.has_threads() && baseline.has_threads()) {
    note("threads", std::to_string(arm.threads()), std::to_string(baseline.threads()));
  }
  note("engine", arm.engine_version(), baseline.engine_version());
  note("build", arm.build_config(), baseline.build_config());
  note("variant", arm.build_type(), baseline.build_type());
  note("browser", arm.browser(), baseline.browser());
  note("browser version", arm.browser_version(), baseline.browser_version());
}

std::vector<const Series*> SeriesIn(const ArmResults& arm, const std::string& regime) {
  std::vector<const Series*> found;
  for (const auto& [key, regimes] : arm.series_by_subject_and_regime) {
    if (regimes.contains(regime)) found.push_back(&regimes.at(regime));
  }
  return found;
}

// `blank` has the row's key and failures. A pair always has a warm row, even with nothing in it.
void AddRows(const Sides& sides, const v1::Comparison& blank, std::size_t metric,
             const std::set<std::string>& common_flags, std::vector<v1::Comparison>& rows) {
  const std::size_t rows_before = rows.size();
  for (const Series* arm : SeriesIn(sides.arm, blank.regime())) {
    for (const Series* baseline : SeriesIn(sides.baseline, blank.regime())) {
      v1::Comparison row = blank;
      if (!Estimate(*arm, *baseline, metric, sides.across_campaigns, row)) continue;
      *row.mutable_subject() = arm->subject;
      SetDifferences(arm->subject, baseline->subject, row);
      std::set<std::string> flags = FlagsOf(*arm, *baseline, blank.regime());
      flags.insert(common_flags.begin(), common_flags.end());
      row.mutable_flags()->Add(flags.begin(), flags.end());
      rows.push_back(std::move(row));
    }
  }
  if (blank.regime() == "warm" && rows.size() == rows_before) {
    v1::Comparison& row = rows.emplace_back(blank);
    row.set_reason(row.baseline().empty() ? "the arm has no baseline in this class and workload"
                                          : "no device has a warm figure of both arms");
    row.mutable_flags()->Add(common_flags.begin(), common_flags.end());
  }
}

void ComparePair(const Sides& sides, v1::Comparison blank, std::vector<v1::Comparison>& rows) {
  blank.set_verdict("inconclusive");
  const std::set<std::string> flags = SetFailures(sides, blank);
  for (const std::string regime : {"warm", "cold", "unknown"}) {
    blank.set_regime(regime);
    blank.set_regression(regime == "warm" ? RegressionInHealth(sides) : "");
    for (const std::size_t metric : {kDecode, kPrefill}) {
      blank.set_metric(kMetrics.at(metric));
      AddRows(sides, blank, metric, flags, rows);
    }
  }
}

void MarkSlowerAsRegressions(double threshold, std::vector<v1::Comparison>& rows) {
  std::vector<v1::Comparison*> tested;
  std::vector<double> p_values;
  for (v1::Comparison& row : rows) {
    if (row.regime() != "warm" || !row.has_p_value()) continue;
    tested.push_back(&row);
    p_values.push_back(row.p_value());
  }
  const std::vector<bool> survives = SurvivesHolm(p_values);
  for (std::size_t index = 0; index < tested.size(); ++index) {
    v1::Comparison& row = *tested[index];
    if (survives[index] && row.ratio() < 1 - threshold && row.regression().empty()) {
      row.set_regression("slower");
    }
  }
}

}  // namespace

std::vector<v1::Comparison> Compare(const CampaignResults& results,
                                    const CampaignResults& baselines, const std::string& baseline,
                                    double threshold) {
  const Pairing pairing(baseline, baselines);
  const CampaignResults::ByArm no_arms;
  const ArmResults no_arm;
  std::vector<v1::Comparison> rows;
  for (const auto& [class_and_workload, arms] : results.parts()) {
    const auto others = baselines.parts().find(class_and_workload);
    const auto& candidates = others == baselines.parts().end() ? no_arms : others->second;
    for (const auto& [arm, its_baseline] : pairing.Pairs(arms, candidates)) {
      v1::Comparison blank;
      blank.set_device_class(class_and_workload.first);
      blank.set_workload(class_and_workload.second);
      blank.set_arm(arm);
      blank.set_baseline(its_baseline);
      ComparePair({.arm = arms.at(arm),
                   .baseline = its_baseline.empty() ? no_arm : candidates.at(its_baseline),
                   .across_campaigns = &results != &baselines},
                  blank, rows);
    }
  }
  MarkSlowerAsRegressions(threshold, rows);
  return rows;
}

}  // namespace paddock
