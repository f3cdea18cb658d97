#include "coordinator/results/records/device_runs.h"

#include <algorithm>
#include <string_view>
#include <tuple>
#include <type_traits>

#include "coordinator/results/records/first_round.h"
#include "coordinator/results/records/rules.h"
#include "coordinator/results/records/stalls.h"
#include "coordinator/results/records/tries.h"

namespace paddock {
namespace {

const std::string& ModelKey(const v1::Subject& subject) {
  return subject.model_sha256().empty() ? subject.model() : subject.model_sha256();
}

std::vector<const RunTraits*> Distinct(std::vector<const RunTraits*> traits) {
  traits.erase(std::ranges::unique(traits).begin(), traits.end());
  std::ranges::sort(traits);
  return {traits.begin(), std::ranges::unique(traits).begin()};
}

// All that Judge reads of a run.
auto StandingOf(const CompactRun& run) {
  return std::tuple(run.traits, run.superseded, run.stalled, run.attempt > 1, run.round == 1U);
}

}  // namespace

void DeviceRuns::Put(std::size_t job, std::uint64_t place, std::span<v1::RunRecord> records) {
  if (job >= slots_.size()) slots_.resize(job + 1);
  Slot& slot = slots_[job];
  runs_ -= slot.job.runs.size();
  runs_ += records.size();
  slot.job.place = {place, job};
  slot.job.runs.clear();
  slot.job.runs.reserve(records.size());
  for (v1::RunRecord& record : records) {
    JudgeAlone(record);
    slot.job.runs.emplace_back(record, pool_->Of(record)).device_class =
        &name_by_class_.try_emplace(record.device_class(), record.device()).first->first;
    if (slot.cell == nullptr) Register(record, slot);
  }
  if (slot.cell == nullptr) return;
  unsettled_cells_.insert(slot.cell);
  unsettled_blocks_.try_emplace(slot.block, &slot.cell->workload->second);
}

void DeviceRuns::Register(const v1::RunRecord& record, Slot& slot) {
  auto& workload = *workloads_.try_emplace(record.workload()).first;
  auto& arm = *arms_.try_emplace(record.arm()).first;
  Cell*& cell = workload.second.cells[record.arm()];
  if (cell == nullptr) {
    cell = &cells_.emplace_back(Cell{.workload = &workload, .arm = &arm});
    arm.second.cells.push_back(cell);
  }
  const Arm* alone = Has(flag::kSupportOnly, record) ? &arm.second : nullptr;
  slot.job.arm = &arm.first;
  slot.cell = cell;
  slot.block = &workload.second.blocks[{record.round(), alone}];
  slot.cell->jobs.push_back(&slot.job);
  slot.block->push_back(&slot.job);
}

void DeviceRuns::SetCheck(const std::string& arm, v1::RunRecord check) {
  Arm& checked = arms_[arm];
  const std::string before = checked.check ? checked.check->SerializeAsString() : "";
  if (before == check.SerializeAsString()) return;
  checked.check = std::make_unique<v1::RunRecord>(std::move(check));
  unsettled_cells_.insert(checked.cells.begin(), checked.cells.end());
}

std::set<DeviceRuns::WorkloadAndArm> DeviceRuns::Settle() {
  for (const auto& [block, workload] : std::exchange(unsettled_blocks_, {})) {
    for (const JobRuns* job : MarkSuperseded(*block)) {
      unsettled_cells_.insert(workload->cells.at(*job->arm));
    }
  }
  std::set<Cell*> cells = std::exchange(unsettled_cells_, {});
  std::set<Arm*> arms;
  std::set<Workload*> workloads;
  for (Cell* cell : cells) {
    SettleCell(*cell);
    arms.insert(&cell->arm->second);
    workloads.insert(&cell->workload->second);
  }
  for (Arm* arm : arms) {
    const AgreementByBuild before = std::exchange(arm->worst, WorstOf(*arm));
    if (arm->worst != before) cells.insert(arm->cells.begin(), arm->cells.end());
  }
  for (Workload* workload : workloads) {
    const WorkloadFindings before = std::exchange(workload->findings, FindingsOf(*workload));
    if (workload->findings == before) continue;
    for (const auto& [arm, cell] : workload->cells) cells.insert(cell);
  }
  std::set<WorkloadAndArm> changed;
  for (const Cell* cell : cells) changed.emplace(cell->workload->first, cell->arm->first);
  return changed;
}

void DeviceRuns::SettleCell(Cell& cell) {
  std::ranges::sort(cell.jobs, {}, &JobRuns::place);
  MarkStalled(cell.jobs);
  cell.low_first_round = FirstRoundReadsLow(cell.jobs);
  std::vector<const RunTraits*> all;
  std::vector<const RunTraits*> counted;
  for (const JobRuns* job : cell.jobs) {
    for (const CompactRun& run : job->runs) {
      all.push_back(run.traits);
      if (run.counts()) counted.push_back(run.traits);
    }
  }
  cell.traits = Distinct(std::move(all));
  cell.counted_traits = Distinct(std::move(counted));
}

AgreementByBuild DeviceRuns::WorstOf(const Arm& arm) {
  const bool checked = arm.check && arm.check->has_agreement_rate();
  AgreementByBuild worst_by_build;
  for (const Cell* cell : arm.cells) {
    for (const RunTraits* traits : cell->traits) {
      const v1::RunRecord& finding =
          checked && traits->status == RunStatus::kOk ? *arm.check : traits->fields;
      if (!finding.has_agreement_rate()) continue;
      Agreement& worst = worst_by_build[traits->subject.build_type()];
      if (AgreementOf(finding).IsWorseThan(worst)) worst = AgreementOf(finding);
    }
  }
  return worst_by_build;
}

DeviceRuns::WorkloadFindings DeviceRuns::FindingsOf(const Workload& workload) {
  WorkloadFindings findings;
  std::map<std::string_view, std::uint32_t> prompt_by_model;
  std::set<std::uint32_t> budgets;
  for (const auto& [arm, cell] : workload.cells) {
    if (cell->low_first_round) findings.low_first_round = true;
    for (const RunTraits* traits : cell->traits) {
      if (traits->subject.has_max_tokens()) budgets.insert(traits->subject.max_tokens());
    }
    for (const RunTraits* traits : cell->counted_traits) {
      const std::string& model = ModelKey(traits->subject);
      if (model.empty() || !traits->fields.has_n_p_eval()) continue;
      const std::uint32_t prompt = traits->fields.n_p_eval();
      if (prompt_by_model.try_emplace(model, prompt).first->second != prompt) {
        findings.models_with_unequal_prompts.insert(model);
      }
    }
  }
  findings.unequal_budgets = budgets.size() > 1;
  return findings;
}

void DeviceRuns::Judge(const Cell& cell, const CompactRun& run, v1::RunRecord& record) {
  const auto [traits, superseded, stalled, repeated, in_first_round] = StandingOf(run);
  const Arm& arm = cell.arm->second;
  const WorkloadFindings& findings = cell.workload->second.findings;
  const auto leave_out = [&](const Flag& why) {
    Exclude(why.name, record);
    RaiseIf(true, why, record);
  };
  record.set_counted(traits->eligible);
  if (superseded) Exclude(exclusion::kSuperseded, record);
  if (traits->status == RunStatus::kOk) {
    if (arm.check) record.MergeFrom(*arm.check);
    ShareAgreement(arm.worst, traits->subject, record);
    RaiseIf(repeated || record.excluded_reason() == exclusion::kSuperseded, flag::kRepeatedRound,
            record);
  }
  if (stalled) leave_out(flag::kStalled);
  if (!record.counted()) return;
  RaiseIf(findings.unequal_budgets ||
              findings.models_with_unequal_prompts.contains(ModelKey(traits->subject)),
          flag::kTokenMismatch, record);
  // The first-ever figure stays, since being first is what it measures.
  if (findings.low_first_round && in_first_round && traits->regime != Regime::kFirstEver) {
    leave_out(flag::kFirstPosition);
  }
}

void DeviceRuns::Judge(std::size_t job, v1::RunRecord& record) const {
  const Slot& slot = slots_.at(job);
  Judge(*slot.cell, slot.job.runs.at(0), record);
  std::sort(record.mutable_flags()->begin(), record.mutable_flags()->end());
}

void DeviceRuns::Gather(const std::string& device_class, const WorkloadAndArm& which,
                        ArmResults& into) const {
  // An arm's runs are of few kinds, but for its failures, which are all different.
  constexpr std::size_t kTalliesKept = 8;
  const auto named = name_by_class_.find(device_class);
  const auto workload = workloads_.find(which.first);
  if (named == name_by_class_.end() || workload == workloads_.end()) return;
  const auto cell = workload->second.cells.find(which.second);
  if (cell == workload->second.cells.end()) return;

  using Standing = std::invoke_result_t<decltype(StandingOf), const CompactRun&>;
  std::vector<std::pair<Standing, RunTally>> tallies;
  v1::RunRecord judged;
  for (const JobRuns* job : cell->second->jobs) {
    for (const CompactRun& run : job->runs) {
      if (run.device_class != &named->first) continue;
      auto tally = std::ranges::find(tallies, StandingOf(run), [](auto& one) { return one.first; });
      if (tally == tallies.end()) {
        if (tallies.size() == kTalliesKept) tallies.clear();
        judged = run.traits->fields;
        Judge(*cell->second, run, judged);
        tally = tallies.emplace(tallies.end(), StandingOf(run),
                                RunTally(named->second, *run.traits, judged, into));
      }
      tally->second.Add(run);
    }
  }
}

std::size_t DeviceRuns::bytes() const {
  constexpr std::size_t kCellBytes = 1000;
  // A round as a rule has two runs to each regime.
  return (runs_ * (sizeof(CompactRun) + (sizeof(Round) / 2))) + (slots_.size() * 2 * sizeof(Slot)) +
         (cells_.size() * kCellBytes);
}

}  // namespace paddock
