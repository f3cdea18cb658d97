#include "coordinator/scheduler/lease.h"

#include <fmt/core.h>

#include <utility>

#include "coordinator/campaign/spec/limits.h"
#include "proto/base/quantities.h"

namespace paddock {
namespace {

// Also covers handing in the report over a slow line.
constexpr std::chrono::minutes kSlack{10};
constexpr std::chrono::hours kStillFetch{1};

}  // namespace

Lease::Lease(std::string attempt_id, CampaignId campaign, DeviceId device, std::uint32_t sequence,
             JobTimes times, Instant now)
    : attempt_id_(std::move(attempt_id)),
      campaign_(campaign),
      device_(device),
      sequence_(sequence),
      times_(times),
      granted_at_(now),
      renewed_at_(now),
      progressed_at_(now) {}

void Lease::Renew(v1::Phase phase, std::uint64_t moved_bytes, Instant now) {
  renewed_at_ = now;
  const Step step = StepOf(phase);
  if (step > step_ || (step_ == Step::kFetching && moved_bytes > moved_bytes_)) {
    step_ = std::max(step, step_);
    moved_bytes_ = moved_bytes;
    progressed_at_ = now;
  }
}

void Lease::Revoke(Instant now) {
  if (std::exchange(step_, Step::kStopping) != Step::kStopping) progressed_at_ = now;
}

void Lease::RestartClocks(Instant now) { renewed_at_ = progressed_at_ = now; }

std::optional<std::string> Lease::Lapse(Instant now) const {
  if (now - renewed_at_ > kLeaseDuration) {
    return fmt::format("the agent was not heard from for {}", FormatDuration(kLeaseDuration));
  }
  if (now - progressed_at_ <= Allowance()) return std::nullopt;
  return fmt::format(fmt::runtime(revoked() ? "the agent had not stopped the job after {}"
                                            : "the attempt made no progress for {}"),
                     FormatDuration(Allowance()));
}

Lease::Step Lease::StepOf(v1::Phase phase) {
  switch (phase) {
    case v1::PHASE_UNSPECIFIED:
      return Step::kSent;
    case v1::PHASE_WAIT:
      return Step::kWaiting;
    case v1::PHASE_FETCH:
      return Step::kFetching;
    case v1::PHASE_COOLDOWN:
    case v1::PHASE_THERMAL_GATE:
      return Step::kResting;
    case v1::PHASE_QUIET_GATE:
      return Step::kAwaitingQuiet;
    default:
      return Step::kInBrowser;
  }
}

Duration Lease::Allowance() const {
  switch (step_) {
    case Step::kWaiting:
      // For a job of another lab, which may be as long as any.
      return kMaxDuration;
    case Step::kFetching:
      return kStillFetch;
    case Step::kResting:
      return times_.cooldown + kThermalPatience + kSlack;
    case Step::kAwaitingQuiet:
      return times_.cooldown + kSlack;
    case Step::kInBrowser:
      return times_.timeout + kSlack;
    case Step::kStopping:
      return kLeaseDuration;
    default:
      return kSlack;
  }
}

}  // namespace paddock
