#include "coordinator/service/queries/result_cache.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <optional>
#include <utility>
#include <vector>

#include "coordinator/store/table_store.h"
#include "proto/base/paths.h"

namespace paddock {
namespace {

// A version number would rely on somebody's remembering to raise it with each change of a rule.
std::string ThisBuild() {
  const std::filesystem::path program = ProgramPath();
  return fmt::format("{} {} {}", PADDOCK_VERSION, std::filesystem::file_size(program),
                     static_cast<std::int64_t>(
                         std::filesystem::last_write_time(program).time_since_epoch().count()));
}

}  // namespace

class ResultCache::Turn {
 public:
  Turn(ResultCache& cache, CampaignId campaign, bool is_read = true)
      : cache_(&cache), entry_(cache.EntryOf(campaign, is_read)), lock_(entry_->mutex) {}
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  // A read that was given up has taken memory too.
  ~Turn() { cache_->MakeRoom(*entry_); }

  [[nodiscard]] DerivedCampaign& derived() const { return entry_->derived; }

 private:
  ResultCache* cache_;
  std::shared_ptr<Entry> entry_;
  std::scoped_lock<std::mutex> lock_;
};

ResultCache::ResultCache(std::filesystem::path database_file, PostWrite post_write,
                         std::size_t most_bytes)
    : database_file_(std::move(database_file)),
      post_write_(std::move(post_write)),
      most_bytes_(most_bytes),
      program_(ThisBuild()) {}

SharedRows<v1::ResultRow> ResultCache::Results(CampaignId campaign, const AnyOf& classes,
                                               const Check& check) {
  const auto key_in = [&](Database& snapshot) -> std::optional<store::TableKey> {
    const std::optional<std::int64_t> revision = store::RevisionOf(snapshot, campaign);
    if (!revision) return std::nullopt;
    return store::TableKey{.campaign = campaign, .revision = *revision, .program = program_};
  };
  if (Database snapshot = Snapshot(); const auto key = key_in(snapshot)) {
    if (auto stored = store::LoadTable(snapshot, *key)) return *std::move(stored);
  }
  const Turn turn(*this, campaign);
  Database snapshot = Snapshot();
  SharedRows<v1::ResultRow> rows = turn.derived().Results({snapshot, classes, check});
  if (const auto key = key_in(snapshot); key && classes.empty()) {
    post_write_([key = *key, table = store::PackTable(rows)](Database& database) {
      store::SaveTable(database, key, table);
    });
  }
  return rows;
}

SharedRows<v1::FailureRow> ResultCache::Failures(CampaignId campaign, const AnyOf& classes,
                                                 const Check& check) {
  const Turn turn(*this, campaign);
  Database snapshot = Snapshot();
  return turn.derived().Failures({snapshot, classes, check});
}

SharedRows<v1::Comparison> ResultCache::Comparisons(CampaignId campaign, CampaignId against,
                                                    const std::string& baseline, double threshold,
                                                    const Criteria& criteria, const AnyOf& classes,
                                                    const Check& check) {
  // Always in this order, so that no two readers wait for each other.
  std::map<CampaignId, Turn> turns;
  for (const CampaignId id : {std::min(campaign, against), std::max(campaign, against)}) {
    turns.try_emplace(id, *this, id);
  }
  Database snapshot = Snapshot();
  return turns.at(campaign).derived().Comparisons(
      {snapshot, classes, check}, turns.at(against).derived(), baseline, threshold, criteria);
}

void ResultCache::Refresh(CampaignId campaign, const Check& check) {
  const Turn turn(*this, campaign, /*is_read=*/false);
  Database snapshot = Snapshot();
  turn.derived().Refresh({snapshot, {}, check});
}

std::map<CampaignId, Instant> ResultCache::Held() const {
  const std::scoped_lock lock(mutex_);
  std::map<CampaignId, Instant> held;
  for (const auto& [campaign, entry] : entries_) held[campaign] = entry->read_at;
  return held;
}

void ResultCache::Forget(CampaignId campaign) {
  // It is freed once the lock is released, as that takes a while.
  decltype(entries_)::node_type forgotten;
  const std::scoped_lock lock(mutex_);
  forgotten = entries_.extract(campaign);
}

std::shared_ptr<ResultCache::Entry> ResultCache::EntryOf(CampaignId campaign, bool is_read) {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<Entry>& entry = entries_[campaign];
  if (!entry) entry = std::make_shared<Entry>(campaign);
  if (is_read) entry->read_at = std::chrono::steady_clock::now();
  return entry;
}

void ResultCache::MakeRoom(Entry& entry) {
  const std::size_t bytes = entry.derived.bytes();
  std::vector<decltype(entries_)::node_type> forgotten;
  const std::scoped_lock lock(mutex_);
  entry.bytes = bytes;
  std::size_t total = 0;
  for (const auto& [campaign, held] : entries_) total += held->bytes;
  while (total > most_bytes_) {
    // One that could never fit takes no other with it.
    const auto first = std::ranges::min_element(entries_, {}, [&](const auto& held) {
      return std::pair(held.second->bytes <= most_bytes_, held.second->read_at);
    });
    total -= first->second->bytes;
    forgotten.push_back(entries_.extract(first));
  }
}

}  // namespace paddock
