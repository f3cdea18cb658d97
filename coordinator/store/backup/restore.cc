#include "coordinator/store/backup/restore.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>

#include <algorithm>

#include "coordinator/identity/authority.h"
#include "coordinator/store/audit_store.h"
#include "coordinator/store/member_store.h"
#include "coordinator/store/migrations.h"
#include "proto/base/files.h"
#include "proto/base/text.h"
#include "proto/machine/computer.h"

namespace paddock::backup {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void RefuseFolder(const fs::path& lab, const std::string& fault) {
  throw Error(
      ErrorCode::kFailedPrecondition,
      fmt::format("{} {}; restore into a new folder, named with --data", lab.string(), fault));
}

File LockFolder(const fs::path& lab) {
  File lock = File::OpenToAppend(lab / "lock");
  if (!lock.TryLock()) RefuseFolder(lab, "is in use by another paddock command");
  return lock;
}

File ClaimLabFolder(const fs::path& backup, const fs::path& lab) {
  if (IsWithin(lab, backup)) RefuseFolder(lab, "is part of the backup");
  MakePrivateFolder(lab);
  File lock = LockFolder(lab);
  if (HasDatabase(lab)) RefuseFolder(lab, "already holds a lab");
  return lock;
}

// Two computers with one key would be one device, and mix their figures.
bool TakesAgent(const Manifest& manifest, const fs::path& lab, const Observer& observer) {
  if (fs::exists(lab / kAgentFolder / "key.pem")) return false;
  if (manifest.computer == ValidUtf8(ComputerName())) return true;
  if (std::ranges::any_of(manifest.files, [](const Entry& entry) {
        return entry.path.starts_with(kAgentFolder);
      })) {
    observer.warn(fmt::format(
        "The backup was made on {}, so this computer's agent will be a new device, not that one.",
        manifest.computer));
  }
  return false;
}

void CopyIntact(const fs::path& backup, const fs::path& draft, const Entry& entry,
                const Observer& observer) {
  const bool missing = !fs::is_regular_file(backup / entry.path);
  if (missing || CopyFile(backup, draft, entry.path, observer).sha256 != entry.sha256) {
    throw Error(
        ErrorCode::kDataLoss,
        fmt::format("the backup is damaged: {} {}; nothing was restored",
                    (backup / entry.path).string(), missing ? "is missing" : "has changed"));
  }
}

// An invite that was used up or revoked since would work again.
Restored VoidInvitesAndRecord(const fs::path& file, const char* action, const std::string& target,
                              const std::string& detail) {
  Database database(file);
  Migrate(database);
  Restored restored = {.voided_invites = store::RemoveAllInvites(database, WallNow()),
                       .members = store::ListMembers(database)};
  std::erase_if(restored.members, [](const auto& member) { return member.has_revoked_at(); });
  store::AddAuditEntry(database, Actor(), action, target, detail, WallNow());
  // Closing would do this too, but would not say if it failed.
  database.Script("PRAGMA wal_checkpoint(TRUNCATE)");
  return restored;
}

}  // namespace

Restored Restore(const fs::path& backup, const fs::path& lab, const Observer& observer) {
  Manifest manifest = ReadManifest(backup);
  const File lock = ClaimLabFolder(backup, lab);
  if (!TakesAgent(manifest, lab, observer)) {
    std::erase_if(manifest.files,
                  [](const Entry& entry) { return entry.path.starts_with(kAgentFolder); });
  }

  const fs::path draft = lab / ".restoring";
  fs::remove_all(draft);
  const absl::Cleanup remove_draft = [&] {
    std::error_code ignored;
    fs::remove_all(draft, ignored);
  };
  for (const Entry& entry : manifest.files) CopyIntact(backup, draft, entry, observer);
  if (HasAuthority(lab) && ReadFile(lab / kAuthorityFile) != ReadFile(draft / kAuthorityFile)) {
    RefuseFolder(lab, "holds the CA of another lab");
  }
  Restored restored =
      VoidInvitesAndRecord(draft / kSnapshotFile, "lab.restore",
                           ValidUtf8(Printable(backup.string())), "as of " + manifest.made_at);
  restored.as_of = manifest.made_at;

  for (const Entry& entry : manifest.files) {
    if (entry.path == kSnapshotFile) continue;
    MakePrivateFolder((lab / entry.path).parent_path());
    RenameDurably(draft / entry.path, lab / entry.path);
  }
  // SQLite would play a log that was left behind into the restored database.
  if (fs::exists(lab / kLogFile)) {
    fs::rename(lab / kLogFile, lab / fmt::format("{}.before-restore", kLogFile));
  }
  File::OpenToRead(lab).Sync();
  RenameDurably(draft / kSnapshotFile, lab / kDatabaseFile);
  return restored;
}

Restored ReplaceAuthority(const fs::path& lab) {
  if (!HasDatabase(lab) || HasAuthority(lab)) {
    throw Error(ErrorCode::kFailedPrecondition,
                fmt::format("--new-authority is for a lab that has lost its {}, and {} holds none "
                            "such",
                            kAuthorityFile, lab.string()));
  }
  const File lock = LockFolder(lab);
  Restored restored = VoidInvitesAndRecord(lab / kDatabaseFile, "lab.new_authority", "", "");
  fs::remove(lab / kAuthorityFile);
  const Authority authority(lab / kAuthorityFile);
  return restored;
}

}  // namespace paddock::backup
