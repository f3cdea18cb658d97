#include "coordinator/campaign/strategies/job_list.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "coordinator/campaign/spec/check_plan.h"
#include "coordinator/campaign/spec/lookup.h"
#include "coordinator/campaign/spec/not_run.h"
#include "coordinator/campaign/spec/quality_plan.h"
#include "coordinator/campaign/strategies/job_order.h"

namespace paddock {

Duration TimeTaken(std::span<const Job> jobs) {
  Duration time{};
  for (const Job& job : jobs) {
    if (job.pass == Pass::kTimed) time += job.took;
  }
  return time;
}

JobList::JobList(const v1::Campaign& campaign, const v1::DeviceDescription& device,
                 std::uint32_t turn, std::span<const Job> earlier, WhyNot why_not)
    : campaign_(campaign),
      device_(device),
      turn_(turn),
      earlier_(earlier),
      why_not_(std::move(why_not)),
      rounds_by_workload_(campaign.workloads_size()) {
  for (const Job& job : earlier) {
    if (job.pass != Pass::kTimed) continue;
    rounds_by_workload_.at(job.workload) = std::max(RoundsOf(job.workload), job.round);
  }
}

std::set<std::uint32_t> JobList::AllArms() const {
  std::set<std::uint32_t> arms;
  for (int arm = 0; arm < campaign_.arms_size(); ++arm) arms.insert(arm);
  return arms;
}

Duration JobList::LastTook(std::uint32_t workload, std::uint32_t arm) const {
  for (const Job& job : earlier_ | std::views::reverse) {
    if (job.arm == arm && job.workload == workload && job.pass == Pass::kTimed &&
        job.state == JobState::kMeasured) {
      return job.took;
    }
  }
  return {};
}

void JobList::AddRoundsUpTo(std::uint32_t last, std::uint32_t workload,
                            const std::set<std::uint32_t>& arms) {
  if (last <= RoundsOf(workload)) return;
  std::vector<std::uint32_t> runnable;
  std::vector<std::uint32_t> blocked;
  for (const std::uint32_t arm : arms) (CanRun(workload, arm) ? runnable : blocked).push_back(arm);
  const auto orders = InterleavedRounds(campaign_, runnable, turn_ + workload, last);
  for (std::uint32_t round = RoundsOf(workload) + 1; round <= last; ++round) {
    const std::uint32_t block = next_sequence();
    for (const std::uint32_t arm : orders[round - 1]) AddTimed(block, round, workload, arm);
    for (const std::uint32_t arm : blocked) AddTimed(block, round, workload, arm);
  }
}

void JobList::AddLoneJob(std::uint32_t round, std::uint32_t workload, std::uint32_t arm) {
  AddTimed(next_sequence(), round, workload, arm);
}

void JobList::AddFinalChecks() {
  for (const std::uint32_t arm : AllArms()) AddCheck(arm, JobState::kDeferred);
}

void JobList::AddRepeat(const std::vector<const Job*>& block) {
  for (const Job* job : block) {
    if (!CanRun(job->workload, job->arm)) continue;
    Job& repeat = jobs_.emplace_back(RepeatOf(*job, next_sequence()));
    if (job->pass != Pass::kTimed) repeat.state = JobState::kDeferred;
  }
}

void JobList::AddTimed(std::uint32_t block, std::uint32_t round, std::uint32_t workload,
                       std::uint32_t arm) {
  Job job = {.sequence = next_sequence(),
             .block = block,
             .workload = workload,
             .arm = arm,
             .round = round,
             .reason = why_not_(workload, arm)};
  if (!job.reason.empty()) {
    // Such a failure is stored with a report, which is made when the queue is.
    const bool fails = job.reason == not_run::kModelUnusable || job.reason == not_run::kNoGpu;
    job.state = fails && earlier_.empty() && round == 1 ? JobState::kArmFailed : JobState::kNotRun;
  }
  jobs_.push_back(std::move(job));
  rounds_by_workload_.at(workload) = std::max(RoundsOf(workload), round);
}

void JobList::AddCheck(std::uint32_t arm, JobState state) {
  bool can_run = false;
  for (std::uint32_t workload = 0; workload < workloads(); ++workload) {
    can_run = can_run || CanRun(workload, arm);
  }
  if (!can_run) return;
  for (const auto passes_of : {CheckPasses, QualityPasses}) {
    const std::uint32_t block = next_sequence();
    for (const Pass pass : passes_of(campaign_, ArmAt(campaign_, arm), device_)) {
      jobs_.push_back(
          {.sequence = next_sequence(), .block = block, .pass = pass, .arm = arm, .state = state});
    }
  }
}

}  // namespace paddock
