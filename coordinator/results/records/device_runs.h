#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "coordinator/results/records/agreement.h"
#include "coordinator/results/records/compact_run.h"
#include "coordinator/results/records/series.h"

namespace paddock {

// One device's runs in one campaign, under the rules that look from one run to others. Those are
// applied again only where a run has changed.
class DeviceRuns {
 public:
  using WorkloadAndArm = std::pair<std::string, std::string>;

  explicit DeviceRuns(TraitPool& pool) : pool_(&pool) {}
  DeviceRuns(const DeviceRuns&) = delete;
  DeviceRuns& operator=(const DeviceRuns&) = delete;
  ~DeviceRuns() = default;

  // In place of what the job had. Jobs are numbered from 0, and each keeps its arm, workload and
  // round. The records get the rules that need no other record.
  void Put(std::size_t job, std::uint64_t place, std::span<v1::RunRecord> records);
  // The fields that every run of the arm gets from the check of its output.
  void SetCheck(const std::string& arm, v1::RunRecord check);

  // Applies the rules, and gives whatever may have changed since the last call.
  std::set<WorkloadAndArm> Settle();

  // These two need the runs settled. This one writes the rules' findings into the record that a
  // job was put with, where that was its only one.
  void Judge(std::size_t job, v1::RunRecord& record) const;
  void Gather(const std::string& device_class, const WorkloadAndArm& which, ArmResults& into) const;

  // Each that a record has had, with the device's name in it.
  [[nodiscard]] const std::map<std::string, std::string>& name_by_class() const {
    return name_by_class_;
  }
  // An estimate, with the results that are gathered from them.
  [[nodiscard]] std::size_t bytes() const;

 private:
  struct Cell;

  struct Arm {
    std::unique_ptr<v1::RunRecord> check;
    AgreementByBuild worst;
    std::vector<Cell*> cells;
  };

  // What the arms of a workload show together.
  struct WorkloadFindings {
    std::set<std::string> models_with_unequal_prompts;
    bool unequal_budgets = false;
    bool low_first_round = false;

    bool operator==(const WorkloadFindings&) const = default;
  };

  struct Workload {
    std::map<std::string, Cell*> cells;
    // By round and, in a sweep, arm.
    std::map<std::pair<std::uint32_t, const Arm*>, std::vector<JobRuns*>> blocks;
    WorkloadFindings findings;
  };

  // One arm in one workload.
  struct Cell {
    std::pair<const std::string, Workload>* workload = nullptr;
    std::pair<const std::string, Arm>* arm = nullptr;
    std::vector<JobRuns*> jobs;
    // Each once: of all its runs, and of those that count.
    std::vector<const RunTraits*> traits;
    std::vector<const RunTraits*> counted_traits;
    bool low_first_round = false;
  };

  struct Slot {
    JobRuns job;
    // These two are null until it has had a record.
    Cell* cell = nullptr;
    std::vector<JobRuns*>* block = nullptr;
  };

  void Register(const v1::RunRecord& record, Slot& slot);
  static void SettleCell(Cell& cell);
  static AgreementByBuild WorstOf(const Arm& arm);
  static WorkloadFindings FindingsOf(const Workload& workload);
  static void Judge(const Cell& cell, const CompactRun& run, v1::RunRecord& record);

  TraitPool* pool_;
  std::map<std::string, std::string> name_by_class_;
  std::deque<Slot> slots_;
  std::deque<Cell> cells_;
  std::map<std::string, Arm> arms_;
  std::map<std::string, Workload> workloads_;
  std::size_t runs_ = 0;
  std::set<Cell*> unsettled_cells_;
  std::map<std::vector<JobRuns*>*, Workload*> unsettled_blocks_;
};

}  // namespace paddock
