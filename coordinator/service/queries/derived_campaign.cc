#include "coordinator/service/queries/derived_campaign.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "coordinator/campaign/spec/auto_rounds.h"
#include "coordinator/import/record_file.h"
#include "coordinator/results/causes.h"
#include "coordinator/results/compare/pairing.h"
#include "coordinator/results/table/failure_table.h"
#include "coordinator/store/campaign_store.h"
#include "coordinator/store/import_store.h"
#include "coordinator/store/job_changes.h"
#include "coordinator/store/table_store.h"

namespace paddock {
namespace {

constexpr std::size_t kComparisonsKept = 3;

std::set<std::uint32_t> DamagedJobs(const std::vector<JobHistory>& jobs) {
  const auto is_damaged = [](const std::optional<v1::Report>& report) {
    return report && report->ending() == v1::ENDING_REPORT_DAMAGED;
  };
  std::set<std::uint32_t> damaged;
  for (const JobHistory& history : jobs) {
    if (is_damaged(history.report) || is_damaged(history.late_report)) {
      damaged.insert(history.job.sequence);
    }
  }
  return damaged;
}

}  // namespace

SharedRows<v1::ResultRow> DerivedCampaign::Results(const ResultScope& scope) {
  CatchUp(scope);
  return table_.Rows(results_->Results(), scope.classes);
}

SharedRows<v1::FailureRow> DerivedCampaign::Failures(const ResultScope& scope) {
  CatchUp(scope);
  return FailureRows(results_->Results(), scope.classes);
}

SharedRows<v1::Comparison> DerivedCampaign::Comparisons(const ResultScope& scope,
                                                        DerivedCampaign& against,
                                                        const std::string& baseline,
                                                        double threshold,
                                                        const Criteria& criteria) {
  const bool has_all_devices = CatchUp(scope);
  if (&against != this) against.CatchUp(scope);
  const CampaignResults& results = results_->Results();
  const CampaignResults& baselines = against.results_->Results();
  // Only the other classes can tell a baseline that these lack from one that is misspelt.
  if (!scope.classes.empty() && !Pairing::IsSettled(baseline, baselines, scope.classes)) {
    return Comparisons({scope.snapshot, {}, scope.check}, against, baseline, threshold, criteria);
  }

  // It is out of the list while at work, so that a baseline that is refused displaces no other.
  AskedComparison asked = {.against = against.id_,
                           .baseline = baseline,
                           .comparer = Comparer(PairsToCheck(*campaign_), criteria)};
  const auto known = std::ranges::find_if(comparisons_, [&](const AskedComparison& one) {
    return one.against == against.id_ && one.baseline == baseline &&
           one.comparer.criteria() == criteria;
  });
  if (known != comparisons_.end()) {
    asked = std::move(*known);
    comparisons_.erase(known);
  }
  asked.threshold = threshold;
  SharedRows<v1::Comparison> rows =
      asked.comparer.Rows(results, baselines, baseline, threshold, scope.classes);
  comparisons_.push_front(std::move(asked));
  if (comparisons_.size() > kComparisonsKept) comparisons_.pop_back();

  const auto is_wanted = [&](const auto& part) { return scope.classes.Allows(part.first.first); };
  if (has_all_devices && std::ranges::all_of(results.parts(), is_wanted)) return rows;
  // Its correction was settled at submission.
  if (&against == this && HasOpenEndedRounds(*campaign_)) return rows;
  for (SharedRow<v1::Comparison>& shared : rows) {
    if (auto doubted = WithSlowerInDoubt(shared->row)) shared = Share(*std::move(doubted));
  }
  return rows;
}

void DerivedCampaign::Refresh(const ResultScope& scope) {
  CatchUp(scope);
  if (std::exchange(refreshed_, true)) return;
  const CampaignResults& results = results_->Results();
  table_.Rows(results, scope.classes);
  for (AskedComparison& asked : comparisons_) {
    if (asked.against != id_) continue;
    asked.comparer.Rows(results, results, asked.baseline, asked.threshold, scope.classes);
  }
}

std::size_t DerivedCampaign::bytes() const {
  std::size_t bytes = results_ ? results_->bytes() : 0;
  for (const AskedComparison& asked : comparisons_) bytes += asked.comparer.bytes();
  return bytes;
}

bool DerivedCampaign::CatchUp(const ResultScope& scope) {
  const std::int64_t reopenings = store::LoadCampaignState(scope.snapshot, id_).reopenings;
  if (std::exchange(reopenings_, reopenings) != reopenings) {
    results_.reset();
    queues_.clear();
    comparisons_.clear();
  }
  if (!results_) {
    results_.emplace(campaign_.emplace(store::LoadCampaign(scope.snapshot, id_)));
    table_ = ResultTable(Budgets(*campaign_));
  }
  // A campaign has queues or imported records, and never both.
  const bool has_all_queues = CatchUpWithQueues(scope);
  return CatchUpWithImports(scope) && has_all_queues;
}

bool DerivedCampaign::CatchUpWithQueues(const ResultScope& scope) {
  if (!queues_.empty()) {
    auto changed = store::JobsChangedAfter(scope.snapshot, last_change_, id_);
    for (auto& [device, known] : queues_) {
      if (!changed) {
        known = {};
      } else if (changed->contains(device)) {
        known.unread_jobs.merge(changed->at(device));
      }
    }
  }
  last_change_ = store::LastJobChange(scope.snapshot);

  bool whole = true;
  for (const store::QueueEntry& entry : store::ListQueues(scope.snapshot, id_)) {
    if (entry.sole_class && !scope.classes.Allows(*entry.sole_class)) {
      whole = false;
    } else if (KnownQueue& known = queues_[entry.device];
               known.entry != entry || !known.unread_jobs.empty()) {
      scope.check();
      ReadQueue(scope.snapshot, entry, known);
    }
  }
  return whole;
}

void DerivedCampaign::ReadQueue(Database& snapshot, const store::QueueEntry& entry,
                                KnownQueue& known) {
  refreshed_ = false;
  const std::string key = Sortable(entry.device);
  // So it stays if this throws.
  const KnownQueue before = std::exchange(known, {});
  if (before.entry == entry) {
    const std::vector<JobHistory> jobs =
        store::LoadJobHistories(snapshot, id_, entry.device, before.unread_jobs);
    if (results_->Update(key, jobs)) {
      known = {entry, DamagedJobs(jobs)};
      return;
    }
  }
  const QueueHistory queue = store::LoadQueue(snapshot, id_, entry);
  results_->SetQueue(key, queue);
  known = {entry, DamagedJobs(queue.jobs)};
}

bool DerivedCampaign::CatchUpWithImports(const ResultScope& scope) {
  const std::optional<std::int64_t> revision = store::RevisionOf(scope.snapshot, id_);
  bool whole = true;
  std::set<std::string> listed;
  for (const store::ImportedDevice& device : store::ListImportedDevices(scope.snapshot, id_)) {
    listed.insert(device.key);
    if (!scope.classes.Allows(device.device_class)) {
      whole = false;
      continue;
    }
    std::optional<std::int64_t>& read_at = revision_by_imported_device_[device.key];
    if (read_at && read_at == revision) continue;
    scope.check();
    read_at.reset();
    std::vector<v1::RunRecord> records = store::LoadImportedRecords(scope.snapshot, id_, device);
    DropOutdatedRecords(records);
    const bool damaged =
        std::ranges::count(records, cause::kReportDamaged.name, &v1::RunRecord::error_cause) > 0;
    results_->SetImported(device.key, std::move(records));
    if (!damaged) read_at = revision;
  }
  // An import may move records to a campaign of their own.
  std::erase_if(revision_by_imported_device_, [&](const auto& known) {
    if (listed.contains(known.first)) return false;
    results_->Remove(known.first);
    return true;
  });
  return whole;
}

}  // namespace paddock
