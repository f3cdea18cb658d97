#include "coordinator/service/queries/result_follower.h"

#include <chrono>
#include <exception>
#include <utility>
#include <vector>

#include "coordinator/identity/access_list.h"
#include "coordinator/store/campaign_store.h"
#include "coordinator/store/job_changes.h"
#include "proto/machine/machine_lock.h"

namespace paddock {
namespace {

constexpr std::chrono::seconds kFollowInterval{1};
// In one interval. That is 1,000 reports, and a lab that has more needs its processors for them.
constexpr std::int64_t kMostChangesToFollow = 2000;
// The memory for a campaign of more is spent only once somebody reads it.
constexpr std::size_t kMostDevicesUnread = 1000;
constexpr std::chrono::minutes kEndedIsKeptFor{10};

// Whoever reads the campaign will meet the same error, and be told.
void TryAhead(const std::function<void()>& work) {
  try {
    work();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
  }
}

}  // namespace

void ResultFollower::Start() {
  thread_ = std::jthread([this](const std::stop_token& stop) { Loop(stop); });
}

void ResultFollower::StoreTable(CampaignId campaign) {
  const std::scoped_lock lock(mutex_);
  tables_to_store_.insert(campaign);
  wanted_.notify_one();
}

void ResultFollower::Loop(const std::stop_token& stop) {
  const auto check = [&] {
    if (stop.stop_requested()) throw StoppingError();
  };
  for (Instant next = std::chrono::steady_clock::now(); !stop.stop_requested();) {
    std::unique_lock lock(mutex_);
    wanted_.wait_until(lock, stop, next, [&] { return !tables_to_store_.empty(); });
    const std::set<CampaignId> ended = std::exchange(tables_to_store_, {});
    lock.unlock();
    for (const CampaignId campaign : ended) TryAhead([&] { cache_->Results(campaign, {}, check); });
    if (std::chrono::steady_clock::now() < next) continue;
    TryAhead([&] { Follow(std::chrono::steady_clock::now(), check); });
    next = std::chrono::steady_clock::now() + kFollowInterval;
  }
}

void ResultFollower::Follow(Instant now, const ResultCache::Check& check) {
  std::vector<CampaignId> to_refresh;
  std::optional<MachineLock> turn;
  {
    Database snapshot = cache_->Snapshot();
    const std::vector<CampaignId> unfinished = store::UnfinishedCampaigns(snapshot);
    const std::set<CampaignId> running(unfinished.begin(), unfinished.end());
    const std::map<CampaignId, Instant> held = cache_->Held();
    for (const auto& [campaign, read_at] : held) {
      if (!running.contains(campaign) && read_at + kEndedIsKeptFor < now) cache_->Forget(campaign);
    }

    const std::int64_t change = store::LastJobChange(snapshot);
    const std::int64_t seen = std::exchange(seen_change_, change).value_or(change);
    if (change == followed_change_ || change - seen > kMostChangesToFollow) return;
    if (!running.empty() && lock_folder_ &&
        MachineLock::IsWithinReach(*lock_folder_, DoingChores())) {
      turn = MachineLock::Try(*lock_folder_, DoingChores());
      if (!turn) return;
    }
    followed_change_ = change;
    const std::set<CampaignId> considered = std::exchange(considered_, running);
    for (const CampaignId campaign : running) {
      if (held.contains(campaign) ||
          (!considered.contains(campaign) &&
           store::ListQueues(snapshot, campaign).size() <= kMostDevicesUnread)) {
        to_refresh.push_back(campaign);
      }
    }
  }
  for (const CampaignId campaign : to_refresh) TryAhead([&] { cache_->Refresh(campaign, check); });
}

}  // namespace paddock
