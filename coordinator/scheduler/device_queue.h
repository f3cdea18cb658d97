#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "coordinator/campaign/spec/job.h"

namespace paddock {

// How an attempt ended, as far as scheduling goes.
struct Outcome {
  JobState state = JobState::kMeasured;
  // Two failures running with one cause stop an arm. Empty for a failure that says nothing
  // about the arm. Otherwise it becomes the job's `reason`.
  std::string cause;
};

// What is stored of a queue besides its jobs.
struct QueueState {
  // Why it starts no more jobs: a slug from `not_run`. Empty while it does.
  std::string closed;
  // For its device, since that last ran a job.
  Duration waited{};
  // Its strategy has no more rounds, and is not asked again.
  bool rounds_ended = false;
  // The jobs before this sequence are from before the campaign was last reopened. Their failures
  // stop no arm, and lead to no more repeats.
  std::uint32_t reopened_at = 0;
};

// One device's jobs in one campaign: which comes next, and what follows from a failure. All of it
// can be rebuilt from the jobs and the QueueState.
class DeviceQueue {
 public:
  // Called with each job that is new or has changed.
  using Save = std::function<void(const Job&)>;
  // Called when all jobs that were queued have run, and their repeats. Gives the jobs to add, or
  // none to end the rounds. Only then are the deferred jobs queued.
  using NextRounds = std::function<std::vector<Job>()>;

  explicit DeviceQueue(std::vector<Job> jobs, QueueState state = {});

  [[nodiscard]] const std::vector<Job>& jobs() const { return jobs_; }
  [[nodiscard]] const QueueState& state() const { return state_; }
  [[nodiscard]] bool closed() const { return !state_.closed.empty(); }
  // Goes up whenever a job changes.
  [[nodiscard]] std::uint64_t revision() const { return revision_; }
  [[nodiscard]] bool has_queued() const { return first_queued_ < jobs_.size(); }
  [[nodiscard]] bool finished() const { return !has_queued() && !leased_; }
  // Whether some of a block has run, and some is still queued.
  [[nodiscard]] bool mid_block() const;
  // The queued jobs of the block that is next or under way.
  [[nodiscard]] std::vector<const Job*> QueuedInBlock() const;
  // Jobs that will be added once the queue is empty, as things stand.
  [[nodiscard]] std::vector<Job> RepeatsDue() const;

  // The id of the attempt that ran just before the leased one, if that was of the same block.
  [[nodiscard]] const std::string& previous_in_block() const { return previous_in_block_; }
  // The arm's last timed job that was measured, or null.
  [[nodiscard]] const Job* LastMeasured(std::uint32_t arm) const;
  // Whether the arm has a job still to start, repeats apart.
  [[nodiscard]] bool HasMoreOf(std::uint32_t arm) const;
  // Whether the job's arm gets no more jobs like it, and if so, a slug from `not_run` for why.
  [[nodiscard]] bool Stopped(const Job& job) const;
  [[nodiscard]] std::string WhyStopped(const Job& job) const;

  // Requires a queued job, and no leased one.
  const Job& Lease(std::string attempt_id, const Save& save);
  void Settle(std::uint32_t sequence, const Outcome& outcome, Duration took, const Save& save);
  // Leaves the rest of the block under way to a repeat of all of it.
  void DropBlock(const Save& save);
  void DropArms(const std::set<std::uint32_t>& arms, const char* reason, const Save& save);
  // Gives up every job that has not started. No block is repeated from then on.
  void Close(const std::string& reason, const Save& save);
  void set_waited(Duration waited) { state_.waited = waited; }
  void set_next_rounds(NextRounds next_rounds) { next_rounds_ = std::move(next_rounds); }

 private:
  struct Streak {
    std::string cause;
    int length = 0;
    bool stops_arm = false;
  };

  void NoteLease(const Job& job);
  [[nodiscard]] bool IsOld(const Job& job) const { return job.sequence < state_.reopened_at; }
  void NoteOutcome(const Job& job);
  void GiveUp(const std::function<bool(const Job&)>& which, const std::string& reason,
              const Save& save);
  void ExplainOrphans(const Save& save);
  void SkipToQueued();
  void Refill(const Save& save);

  std::vector<Job> jobs_;
  QueueState state_;
  NextRounds next_rounds_;
  std::uint64_t revision_ = 0;
  // With the reason.
  std::map<std::uint32_t, std::string> dropped_arms_;
  std::size_t first_queued_ = 0;
  bool leased_ = false;
  std::uint32_t last_position_ = 0;
  std::uint32_t last_sequence_ = 0;
  std::string previous_in_block_;
  std::map<std::uint32_t, std::uint32_t> last_measured_by_arm_;
  std::map<std::uint32_t, std::uint32_t> last_arm_by_workload_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, Streak> streak_by_workload_and_arm_;
};

}  // namespace paddock
