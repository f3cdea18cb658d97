#include "coordinator/store/backup/snapshot.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>
#include <sqlite3.h>

#include <exception>
#include <memory>
#include <optional>

#include "coordinator/store/migrations.h"
#include "proto/base/files.h"

namespace paddock::backup {
namespace {

namespace fs = std::filesystem;

// The store's Database has neither SQLite's backup nor its progress handler.
using Connection = std::unique_ptr<sqlite3, int (*)(sqlite3*)>;

constexpr int kBusyTimeoutMs = 10'000;
constexpr int kPagesPerStep = 1024;

void Check(int code, const std::string& action) {
  if (code == SQLITE_OK || code == SQLITE_DONE) return;
  ThrowStoreError(code, fmt::format("can't {}: {}", action, sqlite3_errstr(code)));
}

Connection Open(const fs::path& file, const char* parameters) {
  sqlite3* opened = nullptr;
  const int code = sqlite3_open_v2(SqliteUri(file, parameters).c_str(), &opened,
                                   SQLITE_OPEN_READWRITE | SQLITE_OPEN_URI, nullptr);
  Connection connection(opened, sqlite3_close_v2);
  Check(code, "open " + file.string());
  sqlite3_busy_timeout(opened, kBusyTimeoutMs);
  return connection;
}

// The first value of the last row.
std::string Ask(const Connection& connection, const char* sql) {
  std::string answer;
  const auto keep = [](void* kept, int, char** values, char**) {
    *static_cast<std::string*>(kept) = *values;
    return 0;
  };
  Check(sqlite3_exec(connection.get(), sql, keep, &answer, nullptr),
        fmt::format("read {}", sqlite3_db_filename(connection.get(), "main")));
  return answer;
}

// Even a reader makes the files of a write-ahead log. Where a lab at rest has none, holding its
// lock lets us read the database as a plain file.
std::optional<File> LockIfAtRest(const fs::path& lab) {
  const auto has_log = [&] { return fs::exists(lab / kLogFile); };
  if (has_log() || !fs::exists(lab / "lock")) return std::nullopt;
  File lock = File::OpenToRead(lab / "lock");
  if (!lock.TryLock() || has_log()) return std::nullopt;
  return lock;
}

void CopyPages(const fs::path& lab, const fs::path& copy, const Observer& observer) {
  const std::optional<File> lock = LockIfAtRest(lab);
  const Connection source = Open(lab / kDatabaseFile, lock ? "mode=ro&immutable=1" : "mode=ro");
  // Outside a transaction, the copying would start again at every commit of the coordinator's.
  Ask(source, "BEGIN; SELECT count(*) FROM sqlite_schema");

  File file = File::OpenToAppend(copy);
  const Connection target = Open(copy, "mode=rw");
  Ask(target, "PRAGMA journal_mode = OFF");
  const std::string action = "copy the database to " + copy.string();
  const std::unique_ptr<sqlite3_backup, int (*)(sqlite3_backup*)> copying(
      sqlite3_backup_init(target.get(), "main", source.get(), "main"), sqlite3_backup_finish);
  if (!copying) Check(sqlite3_errcode(target.get()), action);
  for (int code = SQLITE_OK; code != SQLITE_DONE; Check(code, action)) {
    observer.on_step();
    code = sqlite3_backup_step(copying.get(), kPagesPerStep);
  }
  file.Sync();
}

// It reads every page, in one statement.
std::string QuickCheck(const Connection& connection, const Observer& observer) {
  constexpr int kInstructionsPerStep = 10'000;
  struct Watch {
    const Observer* observer;
    std::exception_ptr failure;
  } watch = {.observer = &observer};
  const auto step = [](void* given) {
    auto& self = *static_cast<Watch*>(given);
    try {
      self.observer->on_step();
    } catch (...) {
      self.failure = std::current_exception();
    }
    return self.failure ? 1 : 0;
  };
  sqlite3_progress_handler(connection.get(), kInstructionsPerStep, step, &watch);
  const absl::Cleanup forget = [&] {
    sqlite3_progress_handler(connection.get(), 0, nullptr, nullptr);
  };
  try {
    return Ask(connection, "PRAGMA quick_check(1)");
  } catch (const StoreError&) {
    if (watch.failure) std::rethrow_exception(watch.failure);
    throw;
  }
}

}  // namespace

std::size_t SnapshotDatabase(const fs::path& lab, const fs::path& copy, const Observer& observer) {
  CopyPages(lab, copy, observer);
  const Connection snapshot = Open(copy, "mode=ro&immutable=1");
  if (const std::string verdict = QuickCheck(snapshot, observer); verdict != "ok") {
    throw Error(ErrorCode::kDataLoss,
                fmt::format("the database in {} is damaged ({}); keep your earlier backups",
                            lab.string(), verdict));
  }
  return std::stoul(Ask(snapshot, "PRAGMA user_version"));
}

}  // namespace paddock::backup
