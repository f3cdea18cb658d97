#include "coordinator/results/compare/gate.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "coordinator/campaign/spec/limits.h"
#include "coordinator/results/compare/verdict.h"
#include "coordinator/results/flags.h"
#include "proto/base/quantities.h"

namespace paddock {
namespace {

constexpr std::size_t kUsualRounds = 6;

// A class's estimate, or that of one device in a class of several.
struct Test {
  const void* subject;
  Effect effect;
};

// Those that are slower by more than the threshold, and not by chance among so many.
void AddSlower(const std::vector<Test>& tests, double limit, std::set<const void*>& slower) {
  std::vector<double> p_values(tests.size());
  std::ranges::transform(tests, p_values.begin(),
                         [](const Test& test) { return test.effect.PValue(); });
  const std::vector<bool> survives = SurvivesHolm(p_values);
  for (std::size_t index = 0; index < tests.size(); ++index) {
    if (survives[index] && tests[index].effect.log_ratio < limit)
      slower.insert(tests[index].subject);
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
  // Classes and devices are corrected apart, so that more devices never weaken a class's test.
  Gate(const std::vector<Finding>& findings, double threshold) : limit_(std::log1p(-threshold)) {
    std::vector<Test> of_classes;
    std::vector<Test> of_devices;
    for (const Finding& finding : findings) {
      const std::vector<Effect> effects = EffectsOf(finding.estimates);
      if (!finding.health || finding.objection != nullptr || effects.empty()) continue;
      of_classes.push_back({&finding, MeanEffect(effects)});
      for (const DeviceEstimate& estimate : finding.estimates) {
        if (estimate.effect && effects.size() > 1)
          of_devices.push_back({&estimate, *estimate.effect});
      }
    }
    AddSlower(of_classes, limit_, slower_);
    AddSlower(of_devices, limit_, slower_);
  }

  void Decide(Finding& finding) const {
    v1::Comparison& row = finding.row;
    const auto slower_devices = std::ranges::count_if(
        finding.estimates, [&](const DeviceEstimate& one) { return slower_.contains(&one); });
    bool devices_differ = std::ranges::count(row.flags(), flag::kDevicesDisagree.name) > 0;
    if (finding.health) {
      row.set_regression(finding.health->Regression());
      if (row.regression().empty() && (slower_.contains(&finding) || slower_devices > 0)) {
        row.set_regression("slower");
      }
      if (row.regression().empty()) {
        PassOrDoubt(finding);
      } else {
        row.set_outcome(outcome::kRegression);
      }
      devices_differ = devices_differ || !finding.silent_devices.empty() ||
                       !finding.health->regression_by_device.empty() ||
                       (slower_devices > 0 && !slower_.contains(&finding)) ||
                       (row.outcome() == outcome::kUndecided && SomeHoldTheRestUp(finding));
    }
    if (devices_differ && finding.estimates.size() + finding.silent_devices.size() > 1) {
      ListDevices(finding);
    }
  }

 private:
  // A class needs its 95% interval to clear the threshold, and each device a one-sided 95% bound.
  [[nodiscard]] bool Clears(const Effect& effect, double alpha) const {
    return effect.log_ratio - effect.HalfWidth(alpha) >= limit_;
  }

  [[nodiscard]] bool DeviceClears(const DeviceEstimate& estimate) const {
    return estimate.effect && !estimate.busy_host && Clears(*estimate.effect, 0.1);
  }

  [[nodiscard]] bool SomeHoldTheRestUp(const Finding& finding) const {
    const auto clears = [&](const DeviceEstimate& one) { return DeviceClears(one); };
    return std::ranges::any_of(finding.estimates, clears) &&
           !std::ranges::all_of(finding.estimates, clears);
  }

  // Enough to settle it four times in five. An estimate near the threshold is more often noise
  // than the truth, so it is not planned for to the letter.
  [[nodiscard]] double MoreRounds(const Effect& effect, std::size_t rounds) const {
    constexpr double kStandardErrors = 1.96 + 0.84;
    const double margin = std::max({std::abs(effect.log_ratio - limit_), -0.75 * limit_, 0.005});
    const double times = effect.variance * std::pow(kStandardErrors / margin, 2);
    return std::clamp(std::ceil(static_cast<double>(rounds) * (times - 1)), 2.0, 1.0 * kMaxRounds);
  }

  // What more rounds would not mend, or empty.
  static std::string Obstacle(const Finding& finding) {
    if (!finding.health->doubt.empty()) return finding.health->doubt;
    if (finding.objection != nullptr) return finding.objection;
    if (finding.estimates.empty()) return finding.row.reason();
    if (!finding.silent_devices.empty()) {
      return fmt::format("{} gave no figure of both arms",
                         FormatCount(finding.silent_devices.size(), "device"));
    }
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
    row.set_outcome(outcome::kUndecided);
    row.set_undecided_reason(Obstacle(finding));
    if (!row.undecided_reason().empty()) return;

    const auto wants = [&](double rounds, const char* reason) {
      if (rounds <= row.more_rounds()) return;
      row.set_more_rounds(static_cast<std::uint32_t>(rounds));
      row.set_undecided_reason(reason);
    };
    const std::vector<Effect> effects = EffectsOf(finding.estimates);
    if (!effects.empty() && !Clears(MeanEffect(effects), 0.05)) {
      wants(MoreRounds(MeanEffect(effects), row.n() / row.devices()),
            "the interval reaches past the threshold");
    }
    for (const DeviceEstimate& estimate : finding.estimates) {
      if (!estimate.effect) {
        wants(static_cast<double>(kUsualRounds - estimate.rounds), estimate.reason);
      } else if (!DeviceClears(estimate)) {
        wants(MoreRounds(*estimate.effect, estimate.rounds),
              "the interval of a device reaches past the threshold");
      }
    }
    if (!row.has_more_rounds()) row.set_outcome(outcome::kPass);
  }

  void ListDevices(Finding& finding) const {
    std::map<std::string, v1::DeviceComparison> by_device;
    for (const std::string& device : finding.silent_devices) by_device[device];
    for (const DeviceEstimate& estimate : finding.estimates) {
      v1::DeviceComparison& one = by_device[estimate.device];
      one.set_ratio(std::exp(estimate.rough_log_ratio));
      if (estimate.effect) SetVerdict(*estimate.effect, one);
      if (slower_.contains(&estimate)) one.set_regression("slower");
    }
    for (auto& [device, one] : by_device) {
      one.set_device(device);
      if (one.verdict().empty() || finding.objection != nullptr) one.set_verdict("inconclusive");
      if (finding.health && finding.health->regression_by_device.contains(device)) {
        one.set_regression(finding.health->regression_by_device.at(device));
      }
      *finding.row.add_by_device() = std::move(one);
    }
  }

  // The least log ratio that passes.
  double limit_;
  std::set<const void*> slower_;
};

}  // namespace

void DecideAll(std::vector<Finding>& findings, double threshold) {
  const Gate gate(findings, threshold);
  for (Finding& finding : findings) gate.Decide(finding);
}

}  // namespace paddock
