#include "coordinator/results/compare/finding.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "coordinator/results/compare/verdict.h"
#include "coordinator/results/flags.h"

namespace paddock {
namespace {

// Two subjects that are compared in one regime.
struct SeriesPair {
  const Series* arm;
  const Series* baseline;
  std::set<std::string> flags;
};

// Why two series may not be compared at all, or null.
const char* Obstacle(const Series& arm, const Series& baseline, const Metric& metric) {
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
  if (metric.combine == Combine::kMeteredMedian &&
      (arm.energy_meters.size() > 1 || arm.energy_meters != baseline.energy_meters)) {
    return "the figures are from different kinds of meter";
  }
  return nullptr;
}

// Why their ratio, though measured, says nothing of the arm. Or null.
const char* Objection(const Series& arm, const Series& baseline, const Metric& metric) {
  const auto either_has = [&](const Flag& flag) {
    return arm.flags.contains(flag.name) || baseline.flags.contains(flag.name);
  };
  if (either_has(flag::kInconsistent)) return "the speed of wrong output is no result";
  // That wait is a real difference between browsers or backends, or where one engine escapes it.
  const bool one_escapes =
      arm.subject.engine() != baseline.subject.engine() &&
      arm.flags.contains(flag::kWaitBound.name) != baseline.flags.contains(flag::kWaitBound.name);
  if (either_has(flag::kWaitBound) && !one_escapes && metric.combine != Combine::kHighest &&
      arm.subject.browser() == baseline.subject.browser() &&
      arm.subject.backend() == baseline.subject.backend()) {
    return "the browser's timer sets the speed, so it says nothing of kernels";
  }
  return nullptr;
}

bool ShareVerdict(const Metric& metric, const std::vector<Effect>& effects) {
  std::set<Verdict> verdicts;
  for (const Effect& effect : effects) {
    v1::DeviceComparison device;
    SetVerdict(metric, effect, device);
    verdicts.insert(VerdictOf(device));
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
    row.set_ratio(RatioOf(*finding.metric, rough_sum / static_cast<double>(devices)));
    return;
  }
  const Effect& mean = finding.effect.emplace(ClassEffect(effects));
  finding.p_value = mean.PValue();
  row.set_devices(effects.size());
  row.set_p_value(finding.p_value);
  SetVerdict(*finding.metric, mean, row);
  if (effects.size() < devices) {
    row.set_reason(fmt::format("{} of {} devices left out: {}", devices - effects.size(), devices,
                               why_left_out));
  }
  const bool disagree = Disagree(effects);
  if (disagree) flags.insert(flag::kDevicesDisagree.name);
  if (finding.objection != nullptr || (disagree && !ShareVerdict(*finding.metric, effects))) {
    row.set_verdict(WireName(Verdict::kInconclusive));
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
std::set<std::string> CommonFlags(const Sides& sides, Regime regime) {
  std::set<std::string> flags;
  for (const ArmResults* side : {&sides.arm, &sides.baseline}) {
    for (const auto& [key, excluded] : side->excluded_by_subject) {
      flags.merge(excluded.FlagsFor(regime));
    }
  }
  if (sides.across_campaigns) flags.insert(flag::kAcrossCampaigns.name);
  return flags;
}

std::set<std::string> FlagsOf(const Series& arm, const Series& baseline, Regime regime) {
  std::set<std::string> flags = arm.AllFlags(regime);
  flags.merge(baseline.AllFlags(regime));
  if (const char* outside = flag::kOutsideClock.name;
      !arm.flags.contains(outside) || !baseline.flags.contains(outside)) {
    flags.erase(outside);
  }
  const auto file = [](const v1::Subject& subject) {
    return subject.model_sha256().empty() ? subject.model() + subject.quant()
                                          : subject.model_sha256();
  };
  const bool one_file = file(arm.subject) == file(baseline.subject);
  if (!one_file) flags.insert(flag::kDeploymentProfiles.name);
  const bool one_model = one_file || (arm.subject.model() == baseline.subject.model() &&
                                      arm.subject.format() != baseline.subject.format());
  if (one_model && !file(arm.subject).empty() && !arm.prompt_lengths.empty() &&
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
  note("format", arm.format(), baseline.format());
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
  const auto or_none = [](const std::string& text) { return text.empty() ? "none" : text; };
  note("options", or_none(arm.engine_options()), or_none(baseline.engine_options()));
  note("browser flags", or_none(arm.browser_flags()), or_none(baseline.browser_flags()));
}

std::vector<const Series*> SeriesIn(const ArmResults& arm, Regime regime) {
  std::vector<const Series*> found;
  for (const auto& [key, regimes] : arm.series_by_subject_and_regime) {
    if (regimes.contains(regime)) found.push_back(&regimes.at(regime));
  }
  return found;
}

std::vector<SeriesPair> SeriesPairs(const Sides& sides, Regime regime,
                                    const std::set<std::string>& common_flags) {
  std::vector<SeriesPair> pairs;
  for (const Series* arm : SeriesIn(sides.arm, regime)) {
    for (const Series* baseline : SeriesIn(sides.baseline, regime)) {
      pairs.push_back({arm, baseline, FlagsOf(*arm, *baseline, regime)});
      pairs.back().flags.insert(common_flags.begin(), common_flags.end());
    }
  }
  return pairs;
}

// One for each pair that some device has figures of.
std::vector<Finding> FindingsIn(const std::vector<SeriesPair>& pairs, const Sides& sides,
                                const Finding& blank, InterleavedFitter& fitter) {
  std::vector<Finding> findings;
  for (const auto& [arm, baseline, pair_flags] : pairs) {
    const Growth growth = {
        .unfinished = pair_flags.contains(flag::kUnfinished.name),
        .open_ended = pair_flags.contains(flag::kAutoRounds.name) && !sides.across_campaigns,
        .shared =
            pair_flags.contains(flag::kSharedRounds.name) && arm->rounds_by_device.size() > 1};
    std::vector<DeviceEstimate> estimates =
        EstimateByDevice(*arm, *baseline, *blank.metric, sides.across_campaigns, fitter, growth);
    if (estimates.empty()) continue;
    Finding& finding = findings.emplace_back(blank);
    finding.objection = Objection(*arm, *baseline, *blank.metric);
    finding.open_ended = growth.open_ended;
    v1::Comparison& row = finding.row;
    std::set<std::string> flags = pair_flags;
    if (const char* obstacle = Obstacle(*arm, *baseline, *blank.metric)) {
      row.set_reason(obstacle);
    } else {
      finding.estimates = std::move(estimates);
      SetRatio(finding, flags);
    }
    *row.mutable_subject() = arm->subject;
    SetDifferences(arm->subject, baseline->subject, row);
    row.mutable_flags()->Add(flags.begin(), flags.end());
  }
  return findings;
}

bool HasFigure(const Sides& sides, const Metric& metric, Regime regime) {
  const auto has_figure = [&](const auto& round) { return !round.second.Of(metric).empty(); };
  for (const ArmResults* side : {&sides.arm, &sides.baseline}) {
    for (const Series* series : SeriesIn(*side, regime)) {
      for (const auto& [device, rounds] : series->rounds_by_device) {
        if (std::ranges::any_of(rounds, has_figure)) return true;
      }
    }
  }
  return false;
}

Finding EmptyFinding(Finding finding, const std::set<std::string>& common_flags) {
  v1::Comparison& row = finding.row;
  row.mutable_flags()->Add(common_flags.begin(), common_flags.end());
  row.set_reason(fmt::format("no device has a {} figure of both arms", row.regime()));
  if (row.baseline().empty()) row.set_reason("the arm has no baseline in this class and workload");
  if (row.arm().empty()) row.set_reason("the baseline has no arm in this class and workload");
  return finding;
}

// `checked` are those of one of `metrics`, in the regime that a check looks at.
void PrepareForCheck(const Sides& sides, const MetricList& metrics,
                     const std::shared_ptr<const PairHealth>& health,
                     std::vector<Finding>& checked) {
  // Imported records may have only one of the rates.
  const auto has_rate = [&](const Metric* metric) {
    return metric->is_rate() && HasFigure(sides, *metric, RegimeOf(checked.front().row));
  };
  const Metric* own = checked.front().metric;
  const bool other_rate_only =
      own->is_rate() && !has_rate(own) && std::ranges::any_of(metrics, has_rate);
  const bool all_excused =
      health->spoiled_by_device.empty() && health->regression_by_device.empty();
  if (other_rate_only || all_excused) return;

  std::set<std::string> silent;
  for (const auto& [device, spoiled] : health->spoiled_by_device) silent.insert(device);
  for (const Finding& finding : checked) {
    for (const DeviceEstimate& estimate : finding.estimates) silent.erase(estimate.device);
  }
  for (Finding& finding : checked) {
    finding.health = health;
    finding.silent_devices.assign(silent.begin(), silent.end());
  }
}

}  // namespace

std::vector<Finding> FindingsOf(const Sides& sides, v1::Comparison blank, const Criteria& criteria,
                                InterleavedFitter& fitter) {
  blank.set_verdict(WireName(Verdict::kInconclusive));
  SetFailures(sides, blank);
  Finding start = {.row = std::move(blank)};
  const auto health = std::make_shared<PairHealth>(
      CompareHealth(sides.arm, sides.baseline, sides.working, sides.lost));
  const auto has_runs = [&](Regime regime) {
    return !SeriesIn(sides.arm, regime).empty() || !SeriesIn(sides.baseline, regime).empty();
  };
  std::vector<Finding> findings;
  for (const Regime regime : ValuesOf<Regime>()) {
    if (regime == Regime::kFirstEver) continue;
    start.row.set_regime(WireName(regime));
    const std::set<std::string> common_flags = CommonFlags(sides, regime);
    const std::vector<SeriesPair> pairs = SeriesPairs(sides, regime, common_flags);
    for (const Metric* metric : criteria.metrics) {
      start.metric = metric;
      start.row.set_metric(metric->name);
      std::vector<Finding> found = FindingsIn(pairs, sides, start, fitter);
      if (regime == criteria.RegimeFor(*metric, has_runs)) {
        // A pair always has this row, even with nothing in it.
        if (found.empty()) found.push_back(EmptyFinding(start, common_flags));
        PrepareForCheck(sides, criteria.metrics, health, found);
      }
      std::ranges::move(found, std::back_inserter(findings));
    }
  }
  return findings;
}

}  // namespace paddock
