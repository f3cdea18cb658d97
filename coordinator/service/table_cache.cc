#include "coordinator/service/table_cache.h"

#include <fmt/core.h>

#include "coordinator/identity/access_list.h"
#include "coordinator/service/queries/result_queries.h"
#include "coordinator/store/table_store.h"
#include "proto/base/files.h"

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

TableCache::TableCache(std::filesystem::path database_file)
    : database_file_(std::move(database_file)), program_(ThisBuild()) {}

std::vector<v1::ResultRow> TableCache::Rows(const std::string& campaign, LabThread& writer,
                                            const std::function<void()>& check,
                                            const AnyOf& classes) const {
  Database snapshot = Database::Snapshot(database_file_);
  const CampaignId id = store::FindCampaign(snapshot, campaign);
  const std::optional<std::int64_t> revision = store::RevisionOf(snapshot, id);
  const store::TableKey key = {
      .campaign = id, .revision = revision.value_or(0), .program = program_};
  if (auto cached = revision ? store::LoadTable(snapshot, key) : std::nullopt) {
    return *std::move(cached);
  }
  std::vector<v1::ResultRow> rows =
      ResultQueries(std::move(snapshot), check).Results(std::to_string(id), classes);
  if (revision && classes.empty()) {
    writer.PostWrite([key, table = store::PackTable(rows)](LabState&, Database& database) {
      store::SaveTable(database, key, table);
    });
  }
  return rows;
}

void TableCache::Warm(CampaignId campaign) {
  const std::scoped_lock lock(mutex_);
  to_warm_.push_back(campaign);
  wanted_.notify_one();
}

void TableCache::Start(LabThread& writer) {
  thread_ = std::jthread([&](const std::stop_token& stop) { WarmInTurn(writer, stop); });
}

void TableCache::Stop() { thread_ = {}; }

void TableCache::WarmInTurn(LabThread& writer, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (wanted_.wait(lock, stop, [&] { return !to_warm_.empty(); }) && !stop.stop_requested()) {
    const CampaignId campaign = to_warm_.front();
    to_warm_.pop_front();
    lock.unlock();
    try {
      Rows(std::to_string(campaign), writer, [&] {
        if (stop.stop_requested()) throw StoppingError();
      });
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): its reader will be told.
    }
    lock.lock();
  }
}

}  // namespace paddock
