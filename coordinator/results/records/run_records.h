// From jobs and their reports to run records.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "coordinator/results/records/history.h"
#include "paddock/v1/campaign.pb.h"
#include "paddock/v1/results.pb.h"

namespace paddock {

// A record for each run, each failed attempt and each job that has not run: in the order that the
// device ran them, and then the rest. Of a consistency check, only a failure has a record of its
// own. `places` gets a rising number for each, which that record keeps as the campaign goes on.
std::vector<v1::RunRecord> RunRecordsOf(const v1::Campaign& campaign, const QueueHistory& queue,
                                        std::vector<std::uint64_t>* places = nullptr);

// Makes those records job by job, before the rules. It keeps no report.
class RecordMaker {
 public:
  // Gets all that a job has, in place of what it had, and the place of the first.
  using Sink =
      std::function<void(const Job& job, std::uint64_t place, std::vector<v1::RunRecord> records)>;

  // `campaign` must outlive this. The queue's jobs are still to be given to Update.
  RecordMaker(const v1::Campaign& campaign, const QueueHistory& queue);

  // Takes jobs that are new or have changed, and tells of those and of any other that they change.
  // Returns false where that would need an earlier report again. This is then of no more use.
  bool Update(const std::vector<JobHistory>& jobs, const Sink& sink);

  // The fields that every run of the arm gets from the check of its output.
  [[nodiscard]] v1::RunRecord CheckOf(std::uint32_t arm) const;

 private:
  // What the next job needs to know of one that has run.
  struct Turn {
    std::uint32_t block = 0;
    std::uint32_t attempt = 0;
    std::optional<WallTime> ended_at;

    bool operator==(const Turn&) const = default;
  };

  // One job of the check of an arm's output.
  struct CheckStep {
    // A list of one at most, since few have any.
    std::vector<v1::RunRecord> finding;
    bool independent = false;
    bool pending = false;
    bool cut_short = false;
  };

  // A block that is or was to be repeated.
  struct Repeats {
    std::uint32_t last_attempt = 1;
    // By sequence, the jobs that were left to a repeat. Each stands for it until it is queued.
    std::map<std::uint32_t, Job> stand_ins;
  };

  bool NoteTurn(const JobHistory& history);
  void NoteCheck(const JobHistory& history);
  // Returns whether the job is one that its repeat has taken the place of.
  bool NoteRepeats(const Job& job, const Sink& sink);
  [[nodiscard]] std::vector<v1::RunRecord> RecordsOfAttempt(const JobHistory& history) const;
  [[nodiscard]] v1::RunRecord NotRunRecord(Job job) const;
  [[nodiscard]] v1::RunRecord Base(const Job& job, const v1::Report& report) const;
  void AddRuns(const v1::RunRecord& base, const Job& job, const v1::Report& report,
               const char* exclusion, std::vector<v1::RunRecord>& records) const;

  const v1::Campaign* campaign_;
  // Without its jobs.
  QueueHistory queue_;
  // Of a queue that is closed.
  std::uint32_t last_position_ = 0;
  bool has_jobs_ = false;
  std::map<std::uint32_t, Turn> turn_by_position_;
  std::map<std::uint32_t, Repeats> repeats_by_block_;
  std::map<std::uint32_t, std::map<std::uint32_t, CheckStep>> steps_by_arm_and_sequence_;
};

}  // namespace paddock
