// What a reader must know about a figure.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace paddock {

struct Flag {
  const char* name;
  const char* meaning;
  // It tells of what a row lacks, so a row has it from records that are not counted, too.
  bool of_omission = false;
  // Figures with it and without it are of different setups, so a trend keeps them apart.
  bool of_setup = false;
  // A ratio that has it may say nothing of the arm's speed.
  bool voids_ratio = false;
};

// The standard deviation, as a share of the figure, past which there is high_spread.
inline constexpr double kHighSpreadDeviation = 0.03;

// The GPU's share of a decoded token, under which there is host_bound.
inline constexpr double kHostBoundShare = 0.5;

namespace flag {
inline constexpr Flag kAcrossCampaigns = {
    "across_campaigns",
    "weaker: the arms were not interleaved, and the interval leaves out drift between days, which "
    "can reach 25%"};
inline constexpr Flag kAutoCooldown = {
    "auto_cooldown", "the device rested only as long as it needed, and not 100 s, before each job"};
inline constexpr Flag kAutoRounds = {
    "auto_rounds",
    "the results so far decided how many rounds each arm got; intervals allow for that"};
inline constexpr Flag kBorrowedBaseline = {"borrowed_baseline",
                                           "the output was checked against another device's CPU"};
inline constexpr Flag kBrowserFetch = {"browser_fetch", "the page downloaded the model itself"};
inline constexpr Flag kBusyHost = {
    "busy_host", "other programs, a hypervisor or a lack of memory slowed the computer in a job"};
inline constexpr Flag kCombinedTest = {
    .name = "combined_test",
    .meaning = "an imported test timed prompt and generation together, so it has neither rate",
    .of_omission = true};
inline constexpr Flag kConsistencyUnavailable = {
    "consistency_unavailable", "the output was not checked, or only against its own engine"};
inline constexpr Flag kCpuFallback = {"cpu_fallback", "some kinds of operation ran on the CPU"};
inline constexpr Flag kCutShort = {
    .name = "cut_short",
    .meaning = "some jobs were given up, through no fault of the arm",
    .of_omission = true};
inline constexpr Flag kDebugBuild = {
    .name = "debug_build", .meaning = "the engine is not a Release build", .of_setup = true};
inline constexpr Flag kDeploymentProfiles = {
    "deployment_profiles", "the arms ran different model files, so this compares those as well"};
inline constexpr Flag kDevicesDisagree = {
    "devices_disagree", "the devices' ratios differ by more than their noise; each is shown"};
inline constexpr Flag kFewRuns = {"few_runs", "each job made fewer than 4 runs"};
inline constexpr Flag kFirstPosition = {
    .name = "first_position",
    .meaning = "round 1 was left out for all arms, as one read over 20% low in it",
    .of_omission = true};
inline constexpr Flag kGpuOverrides = {
    "gpu_overrides", "a visitor's browser would refuse this: it ran only with overrides"};
inline constexpr Flag kGpuShared = {
    "gpu_shared", "other processes, such as a desktop, had the GPU open during a job"};
inline constexpr Flag kGpuThrottled = {"gpu_throttled",
                                       "the GPU's clocks were held down during a job"};
inline constexpr Flag kGpuUnproven = {
    "gpu_unproven", "an imported record asked for a GPU, and does not say that it got one"};
inline constexpr Flag kGuest = {
    .name = "guest",
    .meaning = "a visitor's device, which nobody vouches for; loading includes its network",
    .of_omission = true};
inline constexpr Flag kHighSpread = {
    "high_spread", "the rounds or repetitions of decode or prefill deviate by over 3%"};
inline constexpr Flag kHostBound = {
    "host_bound",
    "the GPU works for under half of a token, so decode says little of kernels or quantization"};
inline constexpr Flag kHotEnd = {"hot_end", "the device was hot at the end of a job"};
inline constexpr Flag kHotStart = {"hot_start", "the device was still hot at the start of a job"};
inline constexpr Flag kImported = {
    .name = "imported", .meaning = "it was not measured in this lab", .of_omission = true};
inline constexpr Flag kInconsistent = {
    .name = "inconsistent",
    .meaning = "the output is wrong: its tokens differ from the reference's by more than near ties",
    .of_omission = true,
    .voids_ratio = true};
inline constexpr Flag kInvalidRun = {
    .name = "invalid_run",
    .meaning = "a run had an impossible time or token count, and was left out",
    .of_omission = true};
inline constexpr Flag kLateDownload = {"late_download",
                                       "the agent had to fetch a file in the middle of a round"};
inline constexpr Flag kLowPower = {"low_power", "the device was in its low-power mode"};
inline constexpr Flag kOnBattery = {"on_battery", "the device was not on external power"};
inline constexpr Flag kOutsideClock = {
    .name = "outside_clock",
    .meaning = "the engine was timed from outside, sampling included, as any engine can be",
    .of_setup = true};
inline constexpr Flag kPartialOffload = {
    .name = "partial_offload",
    .meaning = "some layers ran on the CPU, or an imported record limited the GPU's",
    .of_setup = true};
inline constexpr Flag kPastContext = {"past_context",
                                      "the work is longer than the model's trained context"};
inline constexpr Flag kPrefillOnly = {"prefill_only", "an imported test generated nothing"};
inline constexpr Flag kQualityUnavailable = {
    "quality_unavailable",
    "quality was not measured: the engine shows no logits, or the check or its reference failed"};
inline constexpr Flag kRateMismatch = {"rate_mismatch",
                                       "an imported rate is not its own token count over its time"};
inline constexpr Flag kRepeatedRound = {
    .name = "repeated_round",
    .meaning = "a round was run again, after a lab fault, a hot start, a busy host or a pause",
    .of_omission = true};
inline constexpr Flag kReplaced = {"replaced", "another device counts in this one's place"};
inline constexpr Flag kSharedRounds = {
    "shared_rounds", "the class's devices shared the rounds, so none is decided by itself"};
inline constexpr Flag kShortConsistency = {"short_consistency",
                                           "the output was checked over fewer than 128 tokens"};
inline constexpr Flag kShortCooldown = {"short_cooldown",
                                        "the device rested less than 100 s before each job"};
inline constexpr Flag kShortGeneration = {
    .name = "short_generation",
    .meaning = "an imported run ended before its budget; one of under 16 tokens is left out",
    .of_omission = true};
inline constexpr Flag kSoftwareGpu = {
    .name = "software_gpu", .meaning = "WebGPU ran on a software adapter", .of_setup = true};
inline constexpr Flag kSplitRound = {
    "split_round", "over 10 minutes, the cooldown apart, passed between two jobs of a round"};
inline constexpr Flag kStalled = {
    .name = "stalled",
    .meaning = "a run stood still, as the arm's other rounds did not, and was left out",
    .of_omission = true};
inline constexpr Flag kSupportOnly = {"support_only",
                                      "a support sweep; its speeds are not compared"};
inline constexpr Flag kSynthetic = {"synthetic", "the model has random weights"};
inline constexpr Flag kTokenMismatch = {
    "token_mismatch", "arms had different budgets, or saw different prompt lengths from one model"};
inline constexpr Flag kTooFewRounds = {"too_few_rounds", "a device has fewer than 3 rounds"};
inline constexpr Flag kUnevenDevices = {
    "uneven_devices",
    "the arms were not all measured on the same devices; `compare` pairs them by device"};
inline constexpr Flag kUnfinished = {
    .name = "unfinished", .meaning = "some jobs are still to run", .of_omission = true};
inline constexpr Flag kVagueClass = {
    "vague_class", "too little is known of the hardware, so its computer is a class of its own"};
inline constexpr Flag kWaitBound = {
    .name = "wait_bound",
    .meaning = "the browser's slow answer to each wait for the GPU sets this speed, not the GPU",
    .of_setup = true,
    .voids_ratio = true};
inline constexpr Flag kWrapper = {"wrapper",
                                  "the engine was driven through a third party's wrapper"};
}  // namespace flag

inline constexpr std::array kFlags = {&flag::kAcrossCampaigns,
                                      &flag::kAutoCooldown,
                                      &flag::kAutoRounds,
                                      &flag::kBorrowedBaseline,
                                      &flag::kBrowserFetch,
                                      &flag::kBusyHost,
                                      &flag::kCombinedTest,
                                      &flag::kConsistencyUnavailable,
                                      &flag::kCpuFallback,
                                      &flag::kCutShort,
                                      &flag::kDebugBuild,
                                      &flag::kDeploymentProfiles,
                                      &flag::kDevicesDisagree,
                                      &flag::kFewRuns,
                                      &flag::kFirstPosition,
                                      &flag::kGpuOverrides,
                                      &flag::kGpuShared,
                                      &flag::kGpuThrottled,
                                      &flag::kGpuUnproven,
                                      &flag::kGuest,
                                      &flag::kHighSpread,
                                      &flag::kHostBound,
                                      &flag::kHotEnd,
                                      &flag::kHotStart,
                                      &flag::kImported,
                                      &flag::kInconsistent,
                                      &flag::kInvalidRun,
                                      &flag::kLateDownload,
                                      &flag::kLowPower,
                                      &flag::kOnBattery,
                                      &flag::kOutsideClock,
                                      &flag::kPartialOffload,
                                      &flag::kPastContext,
                                      &flag::kPrefillOnly,
                                      &flag::kQualityUnavailable,
                                      &flag::kRateMismatch,
                                      &flag::kRepeatedRound,
                                      &flag::kReplaced,
                                      &flag::kSharedRounds,
                                      &flag::kShortConsistency,
                                      &flag::kShortCooldown,
                                      &flag::kShortGeneration,
                                      &flag::kSoftwareGpu,
                                      &flag::kSplitRound,
                                      &flag::kStalled,
                                      &flag::kSupportOnly,
                                      &flag::kSynthetic,
                                      &flag::kTokenMismatch,
                                      &flag::kTooFewRounds,
                                      &flag::kUnevenDevices,
                                      &flag::kUnfinished,
                                      &flag::kVagueClass,
                                      &flag::kWaitBound,
                                      &flag::kWrapper};

// For a RunRecord, a ResultRow or a Comparison.
template <typename Row>
bool Has(const Flag& flag, const Row& row) {
  return std::ranges::count(row.flags(), flag.name) > 0;
}

// An imported record may have flags that are none of ours.
inline const Flag& FlagNamed(std::string_view name) {
  static constexpr Flag kForeign = {"", "unknown to this version of Paddock"};
  for (const Flag* known : kFlags) {
    if (known->name == name) return *known;
  }
  return kForeign;
}

}  // namespace paddock
