#pragma once

#include <cstdint>
#include <string>

#include "coordinator/campaign/spec/pass.h"
#include "proto/base/proto_time.h"

namespace paddock {

using CampaignId = std::int64_t;
using DeviceId = std::int64_t;

// The values are stored.
enum class JobState : std::uint8_t {
  kQueued = 0,
  kLeased = 1,
  kMeasured = 2,
  // The arm failed on a healthy device. That is a result, and is not retried.
  kArmFailed = 3,
  // The lab failed. The block is repeated, twice at most.
  kLabFault = 4,
  // Somebody stopped the lab. The rest of the block is dropped, and all of it is repeated, however
  // often that happens.
  kInterrupted = 5,
  kNotRun = 6,
  // It is queued once all timed jobs and their repeats have run.
  kDeferred = 7,
};

// One try at one arm in one round, on one device.
struct Job {
  // Its index among the device's jobs in this campaign.
  std::uint32_t sequence = 0;
  // Jobs of one block run with no other campaign's between them, and are repeated together. A
  // block is a round, a consistency check or, in support mode, a single timed job.
  std::uint32_t block = 0;
  Pass pass = Pass::kTimed;
  // Indexes into the campaign's lists.
  std::uint32_t workload = 0;
  std::uint32_t arm = 0;
  // Both from 1.
  std::uint32_t round = 1;
  std::uint32_t attempt = 1;

  JobState state = JobState::kQueued;
  // The cause of a failure as the scheduler took it, why the job is not run, or what disturbed it.
  std::string reason;
  // Set when it is leased, like `position`.
  std::string attempt_id;
  // Its place in the order that the device really ran, from 1.
  std::uint32_t position = 0;
  // From lease to report.
  Duration took{};

  [[nodiscard]] bool waiting() const {
    return state == JobState::kQueued || state == JobState::kDeferred;
  }
  [[nodiscard]] bool pending() const { return waiting() || state == JobState::kLeased; }
  [[nodiscard]] bool spoils_block() const {
    return state == JobState::kLabFault || state == JobState::kInterrupted;
  }
};

inline bool SameTry(const Job& one, const Job& other) {
  return one.block == other.block && one.attempt == other.attempt;
}

// Its next try, queued.
inline Job RepeatOf(const Job& job, std::uint32_t sequence) {
  return {.sequence = sequence,
          .block = job.block,
          .pass = job.pass,
          .workload = job.workload,
          .arm = job.arm,
          .round = job.round,
          .attempt = job.attempt + 1};
}

// Reasons of a job that was measured, and whose block is to be repeated once all the same.
inline constexpr const char* kHotStart = "hot_start";
inline constexpr const char* kSplitRound = "split_round";
// This one only where another job of the block was not.
inline constexpr const char* kBusyHost = "busy_host";

// Why a job is not run.
namespace not_run {
inline constexpr const char* kBrowserMissing = "browser_missing";
inline constexpr const char* kModelTooLarge = "model_too_large";
inline constexpr const char* kModelUnusable = "model_unusable";
inline constexpr const char* kFailedTwice = "failed_twice";
// It is left to the repeat of its block.
inline constexpr const char* kBlockInterrupted = "block_interrupted";
// These cut a device's part in a campaign short.
inline constexpr const char* kCancelled = "cancelled";
inline constexpr const char* kDeadline = "deadline";
inline constexpr const char* kDeviceOffline = "device_offline";
inline constexpr const char* kDeviceDrained = "device_drained";
inline constexpr const char* kDeviceQuarantined = "device_quarantined";
inline constexpr const char* kBrowserLost = "browser_lost";
inline constexpr const char* kDeviceRevoked = "device_revoked";
inline constexpr const char* kHardwareChanged = "hardware_changed";
// These three are for jobs of a consistency or quality check.
inline constexpr const char* kNothingToCheck = "nothing_to_check";
inline constexpr const char* kReferenceCached = "baseline_cached";
inline constexpr const char* kNoReference = "no_baseline";
}  // namespace not_run

}  // namespace paddock
