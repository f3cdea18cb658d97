// What a reader must know about a figure.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace paddock {

struct Flag {
  const char* name;
  const char* meaning;
};

namespace flag {
inline constexpr Flag kBrowserFetch = {"browser_fetch", "the page downloaded the model itself"};
inline constexpr Flag kConsistencyUnavailable = {
    "consistency_unavailable", "the GPU's output was not checked against the CPU's"};
inline constexpr Flag kDebugBuild = {"debug_build", "the engine is not a Release build"};
inline constexpr Flag kHighSpread = {"high_spread",
                                     "the rounds' standard deviation is over 3% of their median"};
inline constexpr Flag kInvalidRun = {
    "invalid_run", "a run had an impossible time or token count, and was left out"};
inline constexpr Flag kPartialOffload = {"partial_offload", "some layers ran on the CPU"};
inline constexpr Flag kShortCooldown = {"short_cooldown",
                                        "the device rested less than 100 s before each job"};
inline constexpr Flag kSoftwareGpu = {"software_gpu", "WebGPU ran on a software adapter"};
inline constexpr Flag kSupportOnly = {"support_only", "a support sweep; don't compare its speeds"};
inline constexpr Flag kSynthetic = {"synthetic", "the model has random weights"};
inline constexpr Flag kTooFewRounds = {"too_few_rounds", "a device has fewer than 3 rounds"};
inline constexpr Flag kUnfinished = {"unfinished", "some jobs are still to run"};
}  // namespace flag

inline constexpr std::array kFlags = {flag::kBrowserFetch,  flag::kConsistencyUnavailable,
                                      flag::kDebugBuild,    flag::kHighSpread,
                                      flag::kInvalidRun,    flag::kPartialOffload,
                                      flag::kShortCooldown, flag::kSoftwareGpu,
                                      flag::kSupportOnly,   flag::kSynthetic,
                                      flag::kTooFewRounds,  flag::kUnfinished};

inline std::string_view MeaningOf(std::string_view name) {
  const auto* known = std::ranges::find(kFlags, name, &Flag::name);
  return known != kFlags.end() ? known->meaning : "unknown to this version of Paddock";
}

}  // namespace paddock
