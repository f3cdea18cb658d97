#include "coordinator/results/compare/pairing.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "coordinator/campaign/spec/host_arms.h"
#include "proto/base/error.h"
#include "proto/base/spelling.h"

namespace paddock {
namespace {

// What an arm's records say of each key of [matrix]. One that failed early may not say all.
using Axes = std::map<std::string, std::set<std::string>>;

void AddAxes(const v1::Subject& subject, Axes& axes) {
  for (const auto& [key, value] :
       {std::pair<const char*, std::string>{"model", subject.model()},
        {"browser", subject.browser() == kNoBrowser ? "" : subject.browser()},
        {"backend", subject.backend()},
        {"engine", subject.engine()},
        {"variant", subject.build_type()},
        {"threads", subject.has_threads() ? std::to_string(subject.threads()) : ""}}) {
    if (std::set<std::string>& values = axes[key]; !value.empty()) values.insert(value);
  }
  // That is how a matrix asks for them.
  if (subject.backend() == "vulkan" || subject.backend() == "metal") {
    axes["backend"].insert("webgpu");
  }
}

Axes AxesOf(const ArmResults& arm) {
  Axes axes;
  for (const auto& [key, regimes] : arm.series_by_subject_and_regime) {
    AddAxes(regimes.begin()->second.subject, axes);
  }
  for (const auto& [key, excluded] : arm.excluded_by_subject) AddAxes(excluded.subject, axes);
  return axes;
}

bool MatchApartFrom(const std::set<std::string>& apart, const Axes& one, const Axes& other) {
  return std::ranges::all_of(one, [&](const auto& axis) {
    const auto& [key, values] = axis;
    const std::set<std::string>& others = other.at(key);
    return apart.contains(key) || values.empty() || others.empty() ||
           std::ranges::find_first_of(values, others) != values.end();
  });
}

// Two arms whose variant is "auto" may have run different ones.
std::vector<std::string> Matches(const std::string& key, const Axes& arm,
                                 const std::map<std::string, Axes>& candidates) {
  std::vector<std::string> names;
  for (const std::set<std::string>& apart : {std::set{key}, {key, "variant"}}) {
    for (const auto& [name, axes] : candidates) {
      if (MatchApartFrom(apart, arm, axes)) names.push_back(name);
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

Pairing::Pairing(std::string baseline, const CampaignResults& baselines)
    : value_(std::move(baseline)) {
  if (value_.empty()) return;
  std::set<std::string> names;
  Axes all;
  for (const auto& [part, arms] : baselines.parts()) {
    for (const auto& [name, arm] : arms) {
      names.insert(name);
      for (auto& [key, values] : AxesOf(arm)) all[key].merge(values);
    }
  }
  const std::size_t equals = value_.find('=');
  if (equals == std::string::npos || names.contains(value_)) {
    value_ = Choose(value_, names, "arm");
    return;
  }
  std::set<std::string> keys;
  for (const auto& [key, values] : all) keys.insert(key);
  key_ = Choose(value_.substr(0, equals), keys, "key");
  value_ = Choose(value_.substr(equals + 1), all[key_], key_);
}

bool Pairing::IsSettled(const std::string& baseline, const CampaignResults& baselines) try {
  const Pairing found(baseline, baselines);
  return baseline == (found.key_.empty() ? found.value_ : found.key_ + '=' + found.value_);
} catch (const Error&) {
  return false;
}

std::vector<std::pair<std::string, std::string>> Pairing::Pairs(
    const CampaignResults::ByArm& arms, const CampaignResults::ByArm& baselines) const {
  const bool one_campaign = &arms == &baselines;
  std::map<std::string, Axes> candidates;
  for (const auto& [name, arm] : baselines) {
    if (Axes axes = AxesOf(arm); !key_.empty() && axes[key_].contains(value_)) {
      candidates[name] = std::move(axes);
    }
  }

  std::vector<std::pair<std::string, std::string>> pairs;
  for (const auto& [name, arm] : arms) {
    if (one_campaign && (key_.empty() ? name == value_ : candidates.contains(name))) continue;
    std::vector<std::string> matches = Matches(key_, AxesOf(arm), candidates);
    if (const std::string& wanted = value_.empty() ? name : value_;
        key_.empty() && baselines.contains(wanted)) {
      matches.push_back(wanted);
    }
    if (matches.empty()) matches.emplace_back();
    for (const std::string& match : matches) pairs.emplace_back(name, match);
  }
  if (pairs.empty()) pairs.emplace_back("", baselines.begin()->first);
  return pairs;
}

}  // namespace paddock
