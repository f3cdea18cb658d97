#include "coordinator/results/compare/pairing.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <string_view>

#include "coordinator/campaign/spec/host_arms.h"
#include "coordinator/campaign/spec/keys.h"
#include "proto/base/error.h"
#include "proto/base/spelling.h"

namespace paddock {
namespace {

// What a subject says of each key of [matrix].
std::array<std::string, kAxisKeys.size()> ValuesIn(const v1::Subject& subject) {
  return {subject.model(),      subject.browser() == kNoBrowser ? "" : subject.browser(),
          subject.backend(),    subject.engine(),
          subject.build_type(), subject.has_threads() ? std::to_string(subject.threads()) : ""};
}

constexpr std::size_t AxisOf(std::string_view key) {
  return static_cast<std::size_t>(std::ranges::find(kAxisKeys, key) - kAxisKeys.begin());
}

// What an arm's records say of each key. One that failed early may not say all.
using Axes = std::array<std::set<std::string>, kAxisKeys.size()>;

void AddAxes(const v1::Subject& subject, Axes& axes) {
  for (std::size_t axis = 0; std::string& value : ValuesIn(subject)) {
    if (!value.empty()) axes.at(axis).insert(std::move(value));
    ++axis;
  }
  // That is how a matrix asks for them.
  if (subject.backend() == "vulkan" || subject.backend() == "metal") {
    axes.at(AxisOf("backend")).insert("webgpu");
  }
}

void AddAxes(const ArmResults& arm, Axes& axes) {
  for (const auto& [key, regimes] : arm.series_by_subject_and_regime) {
    AddAxes(regimes.begin()->second.subject, axes);
  }
  for (const auto& [key, excluded] : arm.excluded_by_subject) AddAxes(excluded.subject, axes);
}

Axes AxesOf(const ArmResults& arm) {
  Axes axes;
  AddAxes(arm, axes);
  return axes;
}

bool MatchApartFrom(std::size_t apart, std::size_t also_apart, const Axes& one, const Axes& other) {
  for (std::size_t axis = 0; axis < kAxisKeys.size(); ++axis) {
    const std::set<std::string>& values = one.at(axis);
    const std::set<std::string>& others = other.at(axis);
    if (axis != apart && axis != also_apart && !values.empty() && !others.empty() &&
        std::ranges::find_first_of(values, others) == values.end()) {
      return false;
    }
  }
  return true;
}

// Two arms whose variant is "auto" may have run different ones.
std::vector<std::string> Matches(std::size_t axis, const Axes& arm,
                                 const std::map<std::string, Axes>& candidates) {
  std::vector<std::string> names;
  for (const std::size_t also_apart : {axis, AxisOf("variant")}) {
    for (const auto& [name, axes] : candidates) {
      if (MatchApartFrom(axis, also_apart, arm, axes)) names.push_back(name);
    }
    if (!names.empty()) break;
  }
  return names;
}

// The choice that `word` spells, in any case.
std::string Choose(const std::string& word, const std::set<std::string>& choices,
                   const std::string& what) {
  std::string bare(absl::StripAsciiWhitespace(word));
  if (choices.contains(bare)) return bare;
  for (const std::string& choice : choices) {
    if (absl::EqualsIgnoreCase(choice, bare)) return choice;
  }
  throw Error(
      ErrorCode::kNotFound,
      fmt::format(
          "the campaign has no {} \"{}\"{}", what, bare,
          choices.empty() ? "" : "; " + SuggestSpelling(bare, {choices.begin(), choices.end()})));
}

}  // namespace

Pairing::Pairing(std::string baseline, const CampaignResults& baselines, const AnyOf& classes)
    : value_(std::move(baseline)) {
  if (value_.empty()) return;
  const std::size_t equals = value_.find('=');
  std::set<std::string> names;
  Axes all;
  for (const auto& [part, arms] : baselines.parts()) {
    if (!classes.Allows(part.first)) continue;
    for (const auto& [name, arm] : arms) {
      names.insert(name);
      if (equals != std::string::npos) AddAxes(arm, all);
    }
  }
  if (equals == std::string::npos || names.contains(value_)) {
    value_ = Choose(value_, names, "arm");
    return;
  }
  const std::string key =
      Choose(value_.substr(0, equals), {kAxisKeys.begin(), kAxisKeys.end()}, "key");
  axis_ = AxisOf(key);
  value_ = Choose(value_.substr(equals + 1), all.at(*axis_), key);
}

bool Pairing::IsSettled(const std::string& baseline, const CampaignResults& baselines,
                        const AnyOf& classes) try {
  const Pairing found(baseline, baselines, classes);
  return baseline == (found.axis_ ? fmt::format("{}={}", kAxisKeys.at(*found.axis_), found.value_)
                                  : found.value_);
} catch (const Error&) {
  return false;
}

std::vector<std::pair<std::string, std::string>> Pairing::Pairs(
    const CampaignResults::ByArm& arms, const CampaignResults::ByArm& baselines) const {
  const bool one_campaign = &arms == &baselines;
  std::map<std::string, Axes> candidates;
  for (const auto& [name, arm] : baselines) {
    if (!axis_) break;
    if (Axes axes = AxesOf(arm); axes.at(*axis_).contains(value_)) {
      candidates[name] = std::move(axes);
    }
  }

  std::vector<std::pair<std::string, std::string>> pairs;
  for (const auto& [name, arm] : arms) {
    if (one_campaign && (axis_ ? candidates.contains(name) : name == value_)) continue;
    std::vector<std::string> matches;
    if (axis_) {
      matches = Matches(*axis_, AxesOf(arm), candidates);
    } else if (const std::string& wanted = value_.empty() ? name : value_;
               baselines.contains(wanted)) {
      matches.push_back(wanted);
    }
    if (matches.empty()) matches.emplace_back();
    for (const std::string& match : matches) pairs.emplace_back(name, match);
  }
  if (pairs.empty()) pairs.emplace_back("", baselines.begin()->first);
  return pairs;
}

}  // namespace paddock
