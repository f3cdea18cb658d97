#include "coordinator/service/queries/standing.h"

#include <algorithm>

#include "coordinator/campaign/spec/modes.h"
#include "coordinator/store/campaign_store.h"

namespace paddock {
namespace {

constexpr int kRowsInProgress = 12;
// Past this, to derive the results for every watcher would cost more than it tells.
constexpr std::uint32_t kMostJobsWithStanding = 5'000;

template <typename Row, typename Wanted>
void AddFirstRows(const SharedRows<Row>& rows, const Wanted& wanted,
                  google::protobuf::RepeatedPtrField<Row>& into) {
  for (const SharedRow<Row>& shared : rows) {
    if (into.size() < kRowsInProgress && wanted(shared->row)) *into.Add() = shared->row;
  }
}

void AddComparisons(const SharedRows<v1::Comparison>& rows, v1::WatchCampaignResponse& standing) {
  // By its interval, since no row passes until the last job has run.
  const auto urgency = [](const v1::Comparison& row) {
    if (OutcomeOf(row) == CheckOutcome::kRegression) return 0;
    return ClearsThreshold(row) ? 2 : 1;
  };
  for (const int wanted : {0, 1, 2}) {
    const auto is_next = [&](const v1::Comparison& row) {
      return OutcomeOf(row) != CheckOutcome::kNone && row.has_ratio() && urgency(row) == wanted;
    };
    AddFirstRows(rows, is_next, *standing.mutable_comparisons());
  }
  for (v1::Comparison& row : *standing.mutable_comparisons()) {
    row.clear_subject();
    row.clear_by_device();
  }
}

}  // namespace

v1::WatchCampaignResponse StandingOf(CampaignId id, const v1::WatchCampaignResponse& progress,
                                     ResultCache& results, const ResultCache::Check& check) {
  v1::WatchCampaignResponse standing;
  if (progress.finished() || progress.jobs_done() == 0 ||
      progress.jobs_done() + progress.jobs_left() > kMostJobsWithStanding) {
    return standing;
  }
  AddFirstRows(
      results.Failures(id, {}, check), [](const v1::FailureRow&) { return true; },
      *standing.mutable_failures());
  for (v1::FailureRow& row : *standing.mutable_failures()) {
    row.clear_console();
    row.clear_browser_log();
  }
  const v1::Campaign campaign = [&] {
    Database snapshot = results.Snapshot();
    return store::LoadCampaign(snapshot, id);
  }();
  if (!ModeOf(campaign).compares_speeds) return standing;
  if (campaign.baseline().empty()) {
    const auto is_figure = [](const v1::ResultRow& row) {
      return RegimeOf(row) == Regime::kWarm && row.n() > 0;
    };
    AddFirstRows(results.Results(id, {}, check), is_figure, *standing.mutable_figures());
    for (v1::ResultRow& row : *standing.mutable_figures()) row.clear_subject();
    return standing;
  }
  try {
    AddComparisons(results.Comparisons(id, id, campaign.baseline(), ThresholdOf(campaign),
                                       CriteriaOf(campaign), {}, check),
                   standing);
  } catch (const Error& error) {
    // No job has yet shown which arm has the baseline's variant, say.
    if (error.code() != ErrorCode::kNotFound) throw;
  }
  return standing;
}

}  // namespace paddock
