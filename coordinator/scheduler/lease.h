#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "coordinator/campaign/spec/job.h"
#include "paddock/v1/page.pb.h"

namespace paddock {

// Leases run on a clock that never jumps.
using Instant = std::chrono::steady_clock::time_point;

// A lease lapses this long after it was last renewed.
inline constexpr std::chrono::seconds kLeaseDuration{60};
// The longest that a job waits for a hot device to cool.
inline constexpr std::chrono::minutes kThermalPatience{5};

// In place of a campaign, for the lease on a health check or on a job that profiles.
inline constexpr CampaignId kHealthCheck = 0;
inline constexpr CampaignId kProfile = -1;

// What a job is meant to take.
struct JobTimes {
  Duration cooldown{};
  Duration timeout{};
};

// A device's hold on one attempt. An agent keeps its own deadlines, so those here are wide: they
// are for one that is stuck while its heartbeats go on.
class Lease {
 public:
  Lease(std::string attempt_id, CampaignId campaign, DeviceId device, std::uint32_t sequence,
        JobTimes times, Instant now);

  [[nodiscard]] const std::string& attempt_id() const { return attempt_id_; }
  [[nodiscard]] CampaignId campaign() const { return campaign_; }
  [[nodiscard]] bool of_campaign() const { return campaign_ > 0; }
  [[nodiscard]] DeviceId device() const { return device_; }
  [[nodiscard]] std::uint32_t sequence() const { return sequence_; }
  [[nodiscard]] Instant granted_at() const { return granted_at_; }
  // Whether the agent is to stop the attempt, and report what there is.
  [[nodiscard]] bool revoked() const { return step_ == Step::kStopping; }

  // Only a later step, or more bytes, is progress.
  void Renew(v1::Phase phase, std::uint64_t moved_bytes, Instant now);
  void Revoke(Instant now);
  // For time in which the agent could not have been heard.
  void RestartClocks(Instant now);
  // Why it has lapsed, if it has.
  [[nodiscard]] std::optional<std::string> Lapse(Instant now) const;

 private:
  enum class Step : std::uint8_t {
    kSent,
    kWaiting,
    kFetching,
    kResting,
    kAwaitingQuiet,
    kInBrowser,
    kStopping
  };

  static Step StepOf(v1::Phase phase);
  [[nodiscard]] Duration Allowance() const;

  std::string attempt_id_;
  CampaignId campaign_;
  DeviceId device_;
  std::uint32_t sequence_;
  JobTimes times_;
  Instant granted_at_;
  Instant renewed_at_;
  Instant progressed_at_;
  Step step_ = Step::kSent;
  std::uint64_t moved_bytes_ = 0;
};

}  // namespace paddock
