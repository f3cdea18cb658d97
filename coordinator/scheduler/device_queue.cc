#include "coordinator/scheduler/device_queue.h"

#include <algorithm>
#include <ranges>
#include <tuple>

#include "coordinator/campaign/spec/not_run.h"
#include "coordinator/scheduler/device_health.h"

namespace paddock {
namespace {

constexpr int kFailuresThatStopAnArm = 2;
// A broken browser or a full disk must lead to quarantine first, which the arm then outlasts.
constexpr int kLabFaultsThatStopAnArm = DeviceHealth::kFaultsThatQuarantine + 1;
constexpr std::size_t kMaxRepeats = 2;

// What the tries at one block have come to. Jobs are noted in the order that they were queued.
struct Block {
  std::uint32_t last_attempt = 0;
  // These four are of the last attempt.
  bool spoiled = false;
  bool dropped = false;
  bool had_busy_job = false;
  bool had_quiet_job = false;

  bool was_disturbed = false;
  std::set<std::uint32_t> faulty_attempts;

  void Note(const Job& job, bool arm_is_stopped) {
    if (job.attempt > last_attempt) spoiled = dropped = had_busy_job = had_quiet_job = false;
    last_attempt = job.attempt;
    // A repeat is no use where the arm that is missing from the block would not be in it.
    if (job.spoils_block() && !arm_is_stopped) spoiled = true;
    if (job.reason == not_run::kBlockInterrupted) dropped = true;
    if (job.state == JobState::kLabFault) faulty_attempts.insert(job.attempt);
    if (job.state != JobState::kMeasured) return;
    (job.reason == kBusyHost ? had_busy_job : had_quiet_job) = true;
    // A host that is busy throughout is as fair to one arm as to another, and may stay so.
    const bool disturbed =
        (had_busy_job && had_quiet_job) || (!job.reason.empty() && job.reason != kBusyHost);
    if (disturbed && !std::exchange(was_disturbed, true)) {
      faulty_attempts.insert(job.attempt);
      spoiled = true;
    }
  }
};

}  // namespace

DeviceQueue::DeviceQueue(std::vector<Job> jobs, QueueState state)
    : jobs_(std::move(jobs)), state_(std::move(state)) {
  std::vector<const Job*> started;
  for (const Job& job : jobs_) {
    if (job.position > 0) started.push_back(&job);
    if (IsOld(job)) continue;
    if (job.reason == not_run::kBrowserLost || job.reason == not_run::kDeviceQuarantined ||
        job.reason == not_run::kLabFileLost) {
      dropped_arms_[job.arm] = job.reason;
    }
  }
  std::ranges::sort(started, {}, &Job::position);
  for (const Job* job : started) {
    NoteLease(*job);
    if (!job->pending()) NoteOutcome(*job);
  }
  SkipToQueued();
}

bool DeviceQueue::mid_block() const {
  return has_queued() && last_position_ > 0 && SameTry(jobs_[last_sequence_], jobs_[first_queued_]);
}

std::vector<const Job*> DeviceQueue::QueuedInBlock() const {
  std::vector<const Job*> queued;
  for (std::size_t i = first_queued_; i < jobs_.size() && SameTry(jobs_[i], jobs_[first_queued_]);
       ++i) {
    if (jobs_[i].state == JobState::kQueued) queued.push_back(&jobs_[i]);
  }
  return queued;
}

std::vector<Job> DeviceQueue::RepeatsDue() const {
  if (closed()) return {};
  const auto current = jobs_ | std::views::drop(state_.reopened_at);
  std::map<std::uint32_t, Block> blocks;
  for (const Job& job : current) blocks[job.block].Note(job, job.spoils_block() && Stopped(job));

  std::vector<Job> repeats;
  for (const Job& job : current) {
    const Block& block = blocks[job.block];
    const bool due =
        block.dropped || (block.spoiled && block.faulty_attempts.size() <= kMaxRepeats);
    const bool runnable =
        job.position > 0 || job.pending() || job.reason == not_run::kBlockInterrupted;
    if (due && job.attempt == block.last_attempt && runnable && !Stopped(job)) {
      repeats.push_back(RepeatOf(job, jobs_.size() + repeats.size()));
    }
  }
  return repeats;
}

const Job* DeviceQueue::LastMeasured(std::uint32_t arm) const {
  const auto last = last_measured_by_arm_.find(arm);
  return last == last_measured_by_arm_.end() ? nullptr : &jobs_[last->second];
}

bool DeviceQueue::HasMoreOf(std::uint32_t arm) const {
  return std::ranges::any_of(jobs_,
                             [&](const Job& job) { return job.arm == arm && job.waiting(); });
}

const Job& DeviceQueue::Lease(std::string attempt_id, const Save& save) {
  // Stopped arms and repeats leave the planned order with places where an arm would follow itself.
  const std::vector<const Job*> queued = QueuedInBlock();
  const auto last_arm = last_arm_by_workload_.find(queued.front()->workload);
  const bool twice = queued.front()->pass == Pass::kTimed && queued.size() > 1 &&
                     last_arm != last_arm_by_workload_.end() &&
                     last_arm->second == queued.front()->arm;
  Job& job = jobs_[queued[twice ? 1 : 0]->sequence];

  job.state = JobState::kLeased;
  job.attempt_id = std::move(attempt_id);
  job.position = last_position_ + 1;
  ++revision_;
  NoteLease(job);
  SkipToQueued();
  save(job);
  return job;
}

void DeviceQueue::Settle(std::uint32_t sequence, const Outcome& outcome, Duration took,
                         const Save& save) {
  Job& settled = jobs_[sequence];
  settled.state = outcome.state;
  settled.reason = outcome.cause;
  settled.took = took;
  ++revision_;
  NoteOutcome(settled);
  save(settled);

  const auto queued = [](const Job& job) { return job.state == JobState::kQueued; };
  if (settled.state == JobState::kInterrupted) {
    GiveUp([&](const Job& job) { return queued(job) && SameTry(job, settled); },
           not_run::kBlockInterrupted, save);
  } else if (Stopped(settled)) {
    GiveUp([&](const Job& job) { return queued(job) && Stopped(job); }, not_run::kFailedTwice,
           save);
  }
  if (!has_queued()) Refill(save);
}

void DeviceQueue::DropBlock(const Save& save) {
  GiveUp(
      [&](const Job& job) {
        return job.state == JobState::kQueued && SameTry(job, jobs_[last_sequence_]);
      },
      not_run::kBlockInterrupted, save);
  if (!has_queued()) Refill(save);
}

void DeviceQueue::DropArms(const std::set<std::uint32_t>& arms, const char* reason,
                           const Save& save) {
  for (const std::uint32_t arm : arms) dropped_arms_[arm] = reason;
  GiveUp([&](const Job& job) { return job.waiting() && arms.contains(job.arm); }, reason, save);
  if (!has_queued() && !leased_) Refill(save);
}

void DeviceQueue::Close(const std::string& reason, const Save& save) {
  state_.closed = reason;
  GiveUp(&Job::waiting, reason, save);
  if (!leased_) Refill(save);
}

void DeviceQueue::GiveUp(const std::function<bool(const Job&)>& which, const std::string& reason,
                         const Save& save) {
  ++revision_;
  for (Job& job : jobs_) {
    if (!which(job)) continue;
    job.state = JobState::kNotRun;
    job.reason = reason;
    save(job);
  }
  SkipToQueued();
}

// A job that was left to a repeat which won't have it must say why it never ran.
void DeviceQueue::ExplainOrphans(const Save& save) {
  std::set<std::tuple<std::uint32_t, std::uint32_t, Pass>> tried_later;
  for (Job& job : jobs_ | std::views::reverse) {
    const bool last = tried_later.emplace(job.block, job.arm, job.pass).second;
    if (!last || job.reason != not_run::kBlockInterrupted) continue;
    job.reason = closed() ? state_.closed : WhyStopped(job);
    save(job);
  }
}

void DeviceQueue::Refill(const Save& save) {
  for (Job& repeat : RepeatsDue()) save(jobs_.emplace_back(std::move(repeat)));
  ExplainOrphans(save);
  if (!has_queued() && !closed() && !state_.rounds_ended && next_rounds_) {
    for (Job& job : next_rounds_()) save(jobs_.emplace_back(std::move(job)));
    SkipToQueued();
    state_.rounds_ended = !has_queued();
  }
  if (has_queued()) return;
  for (Job& job : jobs_) {
    if (job.state != JobState::kDeferred) continue;
    job.state = JobState::kQueued;
    first_queued_ = std::min<std::size_t>(first_queued_, job.sequence);
    save(job);
  }
}

void DeviceQueue::NoteLease(const Job& job) {
  leased_ = true;
  const bool goes_on = last_position_ > 0 && SameTry(jobs_[last_sequence_], job);
  previous_in_block_ = goes_on ? jobs_[last_sequence_].attempt_id : "";
  last_position_ = job.position;
  last_sequence_ = job.sequence;
  if (job.pass == Pass::kTimed) last_arm_by_workload_[job.workload] = job.arm;
}

void DeviceQueue::NoteOutcome(const Job& job) {
  leased_ = false;
  if (job.pass != Pass::kTimed) return;
  if (job.state == JobState::kMeasured) {
    last_measured_by_arm_[job.arm] = job.sequence;
    streak_by_workload_and_arm_.erase({job.workload, job.arm});
  } else if (!job.reason.empty() && !IsOld(job)) {
    Streak& streak = streak_by_workload_and_arm_[{job.workload, job.arm}];
    const int length = streak.cause == job.reason ? streak.length + 1 : 1;
    const int limit =
        job.state == JobState::kLabFault ? kLabFaultsThatStopAnArm : kFailuresThatStopAnArm;
    streak = {.cause = job.reason, .length = length, .stops_arm = length >= limit};
  }
}

bool DeviceQueue::Stopped(const Job& job) const {
  if (dropped_arms_.contains(job.arm)) return true;
  const auto streak = streak_by_workload_and_arm_.find({job.workload, job.arm});
  return job.pass == Pass::kTimed && streak != streak_by_workload_and_arm_.end() &&
         streak->second.stops_arm;
}

std::string DeviceQueue::WhyStopped(const Job& job) const {
  const auto dropped = dropped_arms_.find(job.arm);
  return dropped != dropped_arms_.end() ? dropped->second : not_run::kFailedTwice;
}

void DeviceQueue::SkipToQueued() {
  while (has_queued() && jobs_[first_queued_].state != JobState::kQueued) ++first_queued_;
}

}  // namespace paddock
