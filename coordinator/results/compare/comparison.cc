#include "coordinator/results/compare/comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <iterator>

#include "coordinator/results/compare/gate.h"
#include "coordinator/results/compare/pairing.h"
#include "coordinator/results/compare/verdict.h"
#include "coordinator/results/flags.h"

namespace paddock {
namespace {

struct Sides {
  const ArmResults& arm;
  const ArmResults& baseline;
  bool across_campaigns;
};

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

// Why their ratio, though measured, says nothing of the arm. Or null.
const char* Objection(const Series& arm, const Series& baseline) {
  const auto either_has = [&](const Flag& flag) {
    return arm.flags.contains(flag.name) || baseline.flags.contains(flag.name);
  };
  if (either_has(flag::kInconsistent)) return "the speed of wrong output is no result";
  // Between browsers or backends, that wait is a real difference.
  if (either_has(flag::kWaitBound) && arm.subject.browser() == baseline.subject.browser() &&
      arm.subject.backend() == baseline.subject.backend()) {
    return "the browser's timer sets the speed, so it says nothing of kernels";
  }
  return nullptr;
}

bool ShareVerdict(const std::vector<Effect>& effects) {
  std::set<std::string> verdicts;
  for (const Effect& effect : effects) {
    v1::DeviceComparison device;
    SetVerdict(effect, device);
    verdicts.insert(device.verdict());
  }
  return verdicts.size() == 1;
}

// The class's ratio, from its devices'.
void SetRatio(Finding& finding, std::set<std::string>& flags) {
  v1::Comparison& row = finding.row;
  const std::vector<Effect> effects = EffectsOf(finding.estimates);
  const char* why_left_out = "";
  double rough_sum = 0;
  for (const DeviceEstimate& estimate : finding.estimates) {
    if (estimate.effect || effects.empty()) row.set_n(row.n() + estimate.rounds);
    if (!estimate.effect) why_left_out = estimate.reason;
    rough_sum += estimate.rough_log_ratio;
  }
  const std::size_t devices = finding.estimates.size();
  if (effects.empty()) {
    row.set_reason(why_left_out);
    row.set_devices(devices);
    row.set_ratio(std::exp(rough_sum / static_cast<double>(devices)));
    return;
  }
  const Effect mean = MeanEffect(effects);
  row.set_devices(effects.size());
  row.set_p_value(mean.PValue());
  SetVerdict(mean, row);
  if (effects.size() < devices) {
    row.set_reason(fmt::format("{} of {} devices left out: {}", devices - effects.size(), devices,
                               why_left_out));
  }
  const bool disagree = Disagree(effects);
  if (disagree) flags.insert(flag::kDevicesDisagree.name);
  if (finding.objection != nullptr || (disagree && !ShareVerdict(effects))) {
    row.set_verdict("inconclusive");
    row.set_reason(finding.objection != nullptr ? finding.objection : "the devices disagree");
  }
}

void SetFailures(const Sides& sides, v1::Comparison& row) {
  std::set<std::string> causes;
  const auto count = [&](const ArmResults& side) {
    std::uint32_t failures = 0;
    for (const auto& [key, excluded] : side.excluded_by_subject) {
      failures += excluded.failures;
      causes.insert(excluded.causes.begin(), excluded.causes.end());
    }
    return failures;
  };
  row.set_failures(count(sides.arm));
  row.set_baseline_failures(count(sides.baseline));
  row.mutable_error_causes()->Add(causes.begin(), causes.end());
}

// Those of the comparison itself, and of what the two arms lack.
std::set<std::string> CommonFlags(const Sides& sides, const std::string& regime) {
  std::set<std::string> flags;
  for (const ArmResults* side : {&sides.arm, &sides.baseline}) {
    for (const auto& [key, excluded] : side->excluded_by_subject) {
      flags.merge(excluded.FlagsFor(regime));
    }
  }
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
  note("flash attention", arm.flash_attention(), baseline.flash_attention());
  note("CPU operations", arm.cpu_operations(), baseline.cpu_operations());
  note("overrides", arm.gpu_overrides(), baseline.gpu_overrides());
}

std::vector<const Series*> SeriesIn(const ArmResults& arm, const std::string& regime) {
  std::vector<const Series*> found;
  for (const auto& [key, regimes] : arm.series_by_subject_and_regime) {
    if (regimes.contains(regime)) found.push_back(&regimes.at(regime));
  }
  return found;
}

// One for each pair of subjects that some device has figures of. `blank` has the row's key.
std::vector<Finding> FindingsOf(const Sides& sides, const v1::Comparison& blank,
                                std::size_t metric) {
  std::vector<Finding> findings;
  for (const Series* arm : SeriesIn(sides.arm, blank.regime())) {
    for (const Series* baseline : SeriesIn(sides.baseline, blank.regime())) {
      Finding finding = {
          .row = blank,
          .estimates = EstimateByDevice(*arm, *baseline, metric, sides.across_campaigns),
          .objection = Objection(*arm, *baseline)};
      if (finding.estimates.empty()) continue;
      v1::Comparison& row = finding.row;
      std::set<std::string> flags = FlagsOf(*arm, *baseline, blank.regime());
      flags.merge(CommonFlags(sides, blank.regime()));
      if (const char* obstacle = Obstacle(*arm, *baseline)) {
        row.set_reason(obstacle);
        finding.estimates.clear();
      } else {
        SetRatio(finding, flags);
      }
      *row.mutable_subject() = arm->subject;
      SetDifferences(arm->subject, baseline->subject, row);
      row.mutable_flags()->Add(flags.begin(), flags.end());
      findings.push_back(std::move(finding));
    }
  }
  return findings;
}

bool HasWarmFigure(const Sides& sides, std::size_t metric) {
  for (const ArmResults* side : {&sides.arm, &sides.baseline}) {
    for (const Series* series : SeriesIn(*side, "warm")) {
      for (const auto& [device, rounds] : series->rounds_by_device) {
        if (!FiguresOf(rounds, metric).empty()) return true;
      }
    }
  }
  return false;
}

Finding EmptyFinding(const Sides& sides, const v1::Comparison& blank) {
  Finding finding = {.row = blank};
  const std::set<std::string> flags = CommonFlags(sides, blank.regime());
  finding.row.mutable_flags()->Add(flags.begin(), flags.end());
  finding.row.set_reason("no device has a warm figure of both arms");
  if (blank.baseline().empty())
    finding.row.set_reason("the arm has no baseline in this class and workload");
  if (blank.arm().empty())
    finding.row.set_reason("the baseline has no arm in this class and workload");
  return finding;
}

// A pair always has a warm row, even with nothing in it.
void PrepareForCheck(const Sides& sides, const v1::Comparison& blank, std::size_t metric,
                     const std::shared_ptr<const PairHealth>& health, std::vector<Finding>& warm) {
  if (warm.empty()) warm.push_back(EmptyFinding(sides, blank));
  // Imported records may have only one of the two metrics.
  const bool other_metric_only =
      !HasWarmFigure(sides, metric) && HasWarmFigure(sides, metric == kDecode ? kPrefill : kDecode);
  const bool all_excused =
      health->spoiled_by_device.empty() && health->regression_by_device.empty();
  if (other_metric_only || all_excused) return;

  std::set<std::string> silent;
  for (const auto& [device, spoiled] : health->spoiled_by_device) silent.insert(device);
  for (const Finding& finding : warm) {
    for (const DeviceEstimate& estimate : finding.estimates) silent.erase(estimate.device);
  }
  for (Finding& finding : warm) {
    finding.health = health;
    finding.silent_devices.assign(silent.begin(), silent.end());
  }
}

std::set<std::string> WorkingDevices(const CampaignResults::ByArm& arms) {
  std::set<std::string> working;
  for (const auto& [name, arm] : arms) {
    for (const auto& [device, health] : arm.health_by_device) {
      if (health.measured) working.insert(device);
    }
  }
  return working;
}

void ComparePair(const Sides& sides, const std::set<std::string>& working, v1::Comparison blank,
                 std::vector<Finding>& findings) {
  blank.set_verdict("inconclusive");
  SetFailures(sides, blank);
  const auto health =
      std::make_shared<PairHealth>(CompareHealth(sides.arm, sides.baseline, working));
  for (const std::string regime : {"warm", "cold", "unknown"}) {
    blank.set_regime(regime);
    for (const std::size_t metric : {kDecode, kPrefill}) {
      blank.set_metric(kMetrics.at(metric));
      std::vector<Finding> found = FindingsOf(sides, blank, metric);
      if (regime == "warm") PrepareForCheck(sides, blank, metric, health, found);
      std::ranges::move(found, std::back_inserter(findings));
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
  std::set<std::pair<std::string, std::string>> parts;
  for (const CampaignResults* side : {&results, &baselines}) {
    for (const auto& [part, arms] : side->parts()) parts.insert(part);
  }
  std::vector<Finding> findings;
  for (const auto& part : parts) {
    const auto arms_in = [&](const CampaignResults& side) -> const CampaignResults::ByArm& {
      return side.parts().contains(part) ? side.parts().at(part) : no_arms;
    };
    const std::set<std::string> working = WorkingDevices(arms_in(results));
    for (const auto& [arm, its_baseline] : pairing.Pairs(arms_in(results), arms_in(baselines))) {
      v1::Comparison blank;
      blank.set_device_class(part.first);
      blank.set_workload(part.second);
      blank.set_arm(arm);
      blank.set_baseline(its_baseline);
      ComparePair({.arm = arm.empty() ? no_arm : arms_in(results).at(arm),
                   .baseline = its_baseline.empty() ? no_arm : arms_in(baselines).at(its_baseline),
                   .across_campaigns = &results != &baselines},
                  working, blank, findings);
    }
  }
  DecideAll(findings, threshold);
  std::vector<v1::Comparison> rows;
  rows.reserve(findings.size());
  for (Finding& finding : findings) rows.push_back(std::move(finding.row));
  return rows;
}

}  // namespace paddock
