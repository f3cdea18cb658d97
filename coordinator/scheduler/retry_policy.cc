#include "coordinator/scheduler/retry_policy.h"

#include "coordinator/campaign/spec/modes.h"
#include "coordinator/results/diagnosis/diagnosis.h"
#include "proto/machine/host_load.h"
#include "proto/machine/thermal.h"

namespace paddock {
namespace {

// A driver has the same words for a session that Safari dropped as for a tab that was killed for
// its memory. Only the second keeps happening: in the repeat of the job, or in the arm's next one.
bool LostSessionBefore(const Job& job, std::span<const Job> queue) {
  const auto lost = [](const Job& earlier) {
    return earlier.reason == cause::kSessionLost.name || earlier.reason == cause::kPageKilled.name;
  };
  const Job* last = nullptr;
  for (const Job& other : queue) {
    // As when the agent was stopped, which says nothing about the arm.
    const bool tells = other.state == JobState::kMeasured || !other.reason.empty();
    if (other.position == 0 || !tells || other.arm != job.arm || other.workload != job.workload ||
        other.pass != job.pass) {
      continue;
    }
    if (other.block == job.block && lost(other)) return true;
    if (last == nullptr || other.position > last->position) last = &other;
  }
  return last != nullptr && lost(*last);
}

}  // namespace

Outcome OutcomeOf(const v1::Campaign& campaign, const Job& job, const v1::Report& report,
                  const std::optional<v1::Report>& previous, std::span<const Job> queue) {
  const std::optional<Diagnosis> diagnosis = Diagnose(campaign, job, report);
  if (!diagnosis) {
    Outcome outcome = {.state = JobState::kMeasured};
    if (job.pass != Pass::kTimed || !ModeOf(campaign).compares_speeds) return outcome;
    if (IsBusy(report.host_load())) outcome.cause = kBusyHost;
    if (previous && SplitsRound(*previous, report)) outcome.cause = kSplitRound;
    if (IsHot(ThermalOf(report.state_before()))) outcome.cause = kHotStart;
    return outcome;
  }
  // These two say nothing about the arm, so they never stop it.
  if (diagnosis->cause == &cause::kCancelled) return {.state = JobState::kInterrupted};
  if (diagnosis->cause == &cause::kAgentLost) return {.state = JobState::kLabFault};
  if (diagnosis->cause == &cause::kSessionLost && LostSessionBefore(job, queue)) {
    return {.state = JobState::kArmFailed, .cause = cause::kPageKilled.name};
  }
  return {.state = diagnosis->lab_fault ? JobState::kLabFault : JobState::kArmFailed,
          .cause = diagnosis->cause->name};
}

}  // namespace paddock
