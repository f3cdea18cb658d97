#include "coordinator/results/compare/gate.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "coordinator/campaign/spec/limits.h"
#include "coordinator/results/compare/verdict.h"
#include "coordinator/results/flags.h"
#include "proto/base/quantities.h"

namespace paddock {
namespace {

constexpr std::size_t kUsualRounds = 6;

// The least log ratio that passes.
double LimitOf(const Metric& metric, double threshold) {
  return metric.better == Better::kHigher ? std::log1p(-threshold) : -std::log1p(threshold);
}

// A class's estimate, or that of one device in a class of several.
struct Test {
  Slower* result;
  // Null for the class.
  const std::string* device;
  const Effect* effect;
  double p_value;
  double limit;
};

void MarkSlower(const std::vector<Test>& tests, std::size_t planned_tests) {
  std::vector<double> p_values(tests.size());
  std::ranges::transform(tests, p_values.begin(), &Test::p_value);
  const std::vector<bool> survives = SurvivesHolm(p_values);
  for (std::size_t index = 0; index < tests.size(); ++index) {
    const Test& test = tests[index];
    if (test.effect->log_ratio >= test.limit) continue;
    // Holm's correction would let one device's later rounds change another's verdict.
    const bool stands = test.effect->open_rounds > 0
                            ? test.effect->IsNegativeAmong(std::max(planned_tests, tests.size()))
                            : survives[index];
    if (!stands) continue;
    if (test.device != nullptr) {
      test.result->on_devices.insert(*test.device);
    } else {
      test.result->in_class = true;
    }
  }
}

// Bad luck falls on both sides alike. An arm that has more of it may be slow now and then.
bool IsOftenBad(const DeviceEstimate& estimate, const PairHealth& health) {
  const auto spoiled = health.spoiled_by_device.find(estimate.device);
  if (spoiled == health.spoiled_by_device.end()) return false;
  const auto of_arm = static_cast<double>(estimate.set_aside.of_arm + spoiled->second.of_arm);
  const auto of_baseline =
      static_cast<double>(estimate.set_aside.of_baseline + spoiled->second.of_baseline);
  return of_arm - of_baseline > std::max(1.3 * std::sqrt(of_arm + of_baseline),
                                         static_cast<double>(estimate.rounds) / (2 * kUsualRounds));
}

class Gate {
 public:
  Gate(const Slower& slower, double limit) : slower_(&slower), limit_(limit) {}

  void Decide(Finding& finding) const {
    v1::Comparison& row = finding.row;
    const bool slower_on_some = !slower_->on_devices.empty();
    bool devices_differ = Has(flag::kDevicesDisagree, row);
    if (finding.health) {
      Regression regression = finding.health->WorstRegression();
      if (regression == Regression::kNone && (slower_->in_class || slower_on_some)) {
        regression = Regression::kSlower;
      }
      row.set_regression(WireName(regression));
      if (regression == Regression::kNone) {
        PassOrDoubt(finding);
      } else {
        row.set_outcome(WireName(CheckOutcome::kRegression));
      }
      devices_differ = devices_differ || !finding.silent_devices.empty() ||
                       !finding.health->regression_by_device.empty() ||
                       (slower_on_some && !slower_->in_class) ||
                       (OutcomeOf(row) == CheckOutcome::kUndecided && SomeHoldTheRestUp(finding));
    }
    if (devices_differ && finding.estimates.size() + finding.silent_devices.size() > 1) {
      ListDevices(finding);
    }
  }

 private:
  [[nodiscard]] bool DeviceClears(const DeviceEstimate& estimate) const {
    return estimate.effect && !estimate.busy_host && estimate.effect->AtLeast() >= limit_;
  }

  // Whether the class's interval answers for all of its devices.
  static bool IsPooled(const Finding& finding) {
    return finding.open_ended && finding.effect && Has(flag::kSharedRounds, finding.row) &&
           !Has(flag::kDevicesDisagree, finding.row);
  }

  [[nodiscard]] bool SomeHoldTheRestUp(const Finding& finding) const {
    const auto clears = [&](const DeviceEstimate& one) { return DeviceClears(one); };
    return finding.estimates.size() > 1 && std::ranges::any_of(finding.estimates, clears) &&
           !std::ranges::all_of(finding.estimates, clears);
  }

  // Enough to settle it four times in five. An estimate near the threshold is more often noise
  // than the truth, so it is not planned for to the letter.
  [[nodiscard]] double MoreRounds(const Effect& effect, std::size_t rounds) const {
    const double standard_errors = (effect.open_rounds > 0 ? 2.6 : 1.96) + 0.84;
    const double margin = std::max({std::abs(effect.log_ratio - limit_), -0.75 * limit_, 0.005});
    const double times = effect.variance * std::pow(standard_errors / margin, 2);
    return std::clamp(std::ceil(static_cast<double>(rounds) * (times - 1)), 2.0, 1.0 * kMaxRounds);
  }

  // What more rounds would not mend, or empty.
  static std::string Obstacle(const Finding& finding) {
    if (!finding.health->doubt.empty()) return finding.health->doubt;
    if (finding.objection != nullptr) return finding.objection;
    if (finding.estimates.empty()) return finding.row.reason();
    if (!finding.silent_devices.empty() && !IsPooled(finding)) {
      return fmt::format("{} gave no figure of both arms",
                         FormatCount(finding.silent_devices.size(), "device"));
    }
    return finding.open_ended ? "" : Disturbance(finding);
  }

  // What spoils the rounds so far, or empty. It may pass.
  static const char* Disturbance(const Finding& finding) {
    for (const DeviceEstimate& estimate : finding.estimates) {
      if (!estimate.effect && estimate.rounds >= kFewestRounds) return estimate.reason;
      // Where the host sets the pace, a slower kernel shows less than it should.
      if (estimate.busy_host) return "the host was quiet in fewer than 3 rounds";
      if (IsOftenBad(estimate, *finding.health)) {
        return "the arm stalled or was disturbed in more rounds than its baseline";
      }
    }
    return "";
  }

  void PassOrDoubt(Finding& finding) const {
    v1::Comparison& row = finding.row;
    row.set_outcome(WireName(CheckOutcome::kUndecided));
    row.set_undecided_reason(Obstacle(finding));
    if (!row.undecided_reason().empty()) return;

    const auto wants = [&](double rounds, const char* reason) {
      if (rounds <= row.more_rounds()) return;
      row.set_more_rounds(static_cast<std::uint32_t>(rounds));
      row.set_undecided_reason(reason);
    };
    if (const char* disturbance = Disturbance(finding); *disturbance != '\0') {
      wants(kUsualRounds, disturbance);
      return;
    }
    // With open-ended rounds, devices that have all cleared the threshold have stopped.
    const bool class_must_clear =
        !finding.open_ended || IsPooled(finding) || finding.estimates.size() == 1;
    if (class_must_clear && finding.effect && finding.effect->Low() < limit_) {
      wants(MoreRounds(*finding.effect, row.n() / row.devices()),
            "the interval reaches past the threshold");
    }
    for (const DeviceEstimate& estimate : finding.estimates) {
      if (IsPooled(finding)) break;
      if (!estimate.effect) {
        wants(static_cast<double>(kUsualRounds - estimate.rounds), estimate.reason);
      } else if (!DeviceClears(estimate)) {
        wants(MoreRounds(*estimate.effect, estimate.rounds),
              "the interval of a device reaches past the threshold");
      }
    }
    if (!row.has_more_rounds()) row.set_outcome(WireName(CheckOutcome::kPass));
  }

  void ListDevices(Finding& finding) const {
    std::map<std::string, v1::DeviceComparison> by_device;
    for (const std::string& device : finding.silent_devices) by_device[device];
    for (const DeviceEstimate& estimate : finding.estimates) {
      v1::DeviceComparison& one = by_device[estimate.device];
      one.set_ratio(RatioOf(*finding.metric, estimate.rough_log_ratio));
      if (estimate.effect) SetVerdict(*finding.metric, *estimate.effect, one);
      if (slower_->on_devices.contains(estimate.device)) {
        one.set_regression(WireName(Regression::kSlower));
      }
    }
    for (auto& [device, one] : by_device) {
      one.set_device(device);
      if (one.verdict().empty() || finding.objection != nullptr) {
        one.set_verdict(WireName(Verdict::kInconclusive));
      }
      if (finding.health && finding.health->regression_by_device.contains(device)) {
        one.set_regression(WireName(finding.health->regression_by_device.at(device)));
      }
      *finding.row.add_by_device() = std::move(one);
    }
  }

  const Slower* slower_;
  double limit_;
};

}  // namespace

std::vector<Slower> FindSlower(const std::vector<Finding*>& findings, double threshold,
                               std::size_t planned_tests) {
  std::vector<Slower> slower(findings.size());
  // Classes and devices are corrected apart, so that more devices never weaken a class's test.
  std::vector<Test> of_classes;
  std::vector<Test> of_devices;
  for (std::size_t index = 0; index < findings.size(); ++index) {
    const Finding& finding = *findings[index];
    if (!finding.health || finding.objection != nullptr || !finding.effect) continue;
    const double limit = LimitOf(*finding.metric, threshold);
    of_classes.push_back({&slower[index], nullptr, &*finding.effect, finding.p_value, limit});
    const auto has_effect = [](const DeviceEstimate& one) { return one.effect.has_value(); };
    if (std::ranges::count_if(finding.estimates, has_effect) < 2) continue;
    for (const DeviceEstimate& one : finding.estimates) {
      if (!one.effect) continue;
      of_devices.push_back({&slower[index], &one.device, &*one.effect, one.p_value, limit});
    }
  }
  MarkSlower(of_classes, planned_tests);
  MarkSlower(of_devices, planned_tests);
  return slower;
}

void Decide(const Slower& slower, double threshold, Finding& finding) {
  finding.row.clear_undecided_reason();
  finding.row.clear_more_rounds();
  finding.row.clear_by_device();
  if (finding.health) finding.row.set_threshold(threshold);
  Gate(slower, LimitOf(*finding.metric, threshold)).Decide(finding);
}

std::optional<v1::Comparison> WithSlowerInDoubt(const v1::Comparison& row) {
  const auto is_slower = [](const auto& one) { return RegressionOf(one) == Regression::kSlower; };
  if (!is_slower(row) && std::ranges::none_of(row.by_device(), is_slower)) return std::nullopt;
  v1::Comparison doubted = row;
  for (v1::DeviceComparison& device : *doubted.mutable_by_device()) {
    if (is_slower(device)) device.set_regression(WireName(Regression::kMaybeSlower));
  }
  if (is_slower(row)) {
    doubted.set_regression(WireName(Regression::kMaybeSlower));
    doubted.set_outcome(WireName(CheckOutcome::kUndecided));
    doubted.set_undecided_reason("the filter leaves out classes that the correction must count");
  }
  return doubted;
}

}  // namespace paddock
