#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "coordinator/campaign/spec/job.h"
#include "paddock/v1/campaign.pb.h"
#include "paddock/v1/device.pb.h"

namespace paddock {

// Why a device can't run an arm with a workload: a slug from `not_run`, or empty where it can.
using WhyNot = std::function<std::string(std::uint32_t workload, std::uint32_t arm)>;

// By the timed jobs that have run.
Duration TimeTaken(std::span<const Job> jobs);

// The jobs that a strategy adds to a device's queue. Workloads and arms are indexes into the
// campaign's. A timed job that can't run is added as not run, so that its row says why.
class JobList {
 public:
  // `earlier` are the queue's jobs so far, which must outlive this, and `turn` is as in Placement.
  JobList(const v1::Campaign& campaign, const v1::DeviceDescription& device, std::uint32_t turn,
          std::span<const Job> earlier, WhyNot why_not);

  [[nodiscard]] const v1::Campaign& campaign() const { return campaign_; }
  [[nodiscard]] std::uint32_t workloads() const { return rounds_by_workload_.size(); }
  [[nodiscard]] std::set<std::uint32_t> AllArms() const;
  [[nodiscard]] std::span<const Job> earlier() const { return earlier_; }
  // By the arm's last job that was measured. Zero where there is none.
  [[nodiscard]] Duration LastTook(std::uint32_t workload, std::uint32_t arm) const;
  // With those that were just added.
  [[nodiscard]] std::uint32_t RoundsOf(std::uint32_t workload) const {
    return rounds_by_workload_.at(workload);
  }
  [[nodiscard]] bool CanRun(std::uint32_t workload, std::uint32_t arm) const {
    return why_not_(workload, arm).empty();
  }

  // Adds interleaved rounds of these arms, until the workload has `last` rounds.
  void AddRoundsUpTo(std::uint32_t last, std::uint32_t workload,
                     const std::set<std::uint32_t>& arms);
  // One that is repeated alone, and that another campaign's jobs may follow.
  void AddLoneJob(std::uint32_t round, std::uint32_t workload, std::uint32_t arm);
  // The arm's consistency check, to run at this point.
  void AddCheck(std::uint32_t arm) { AddCheck(arm, JobState::kQueued); }
  // Every arm's, to run after the last round, whenever that is added.
  void AddFinalChecks();

  // Another try at the block that these jobs were of, to run at this point or, for a check, after
  // the last round. It leaves out those that can't run.
  void AddRepeat(const std::vector<const Job*>& block);

  std::vector<Job> Take() && { return std::move(jobs_); }

 private:
  [[nodiscard]] std::uint32_t next_sequence() const { return earlier_.size() + jobs_.size(); }
  void AddTimed(std::uint32_t block, std::uint32_t round, std::uint32_t workload,
                std::uint32_t arm);
  void AddCheck(std::uint32_t arm, JobState state);

  const v1::Campaign& campaign_;
  const v1::DeviceDescription& device_;
  std::uint32_t turn_;
  std::span<const Job> earlier_;
  WhyNot why_not_;
  std::vector<std::uint32_t> rounds_by_workload_;
  std::vector<Job> jobs_;
};

}  // namespace paddock
