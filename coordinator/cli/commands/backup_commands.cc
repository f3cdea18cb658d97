#include <fmt/core.h>

#include <ranges>

#include "coordinator/cli/client/command_chore.h"
#include "coordinator/cli/client/interrupt.h"
#include "coordinator/cli/client/lab_session.h"
#include "coordinator/cli/commands/commands.h"
#include "coordinator/cli/views/terminal.h"
#include "coordinator/store/backup/backup.h"
#include "coordinator/store/backup/restore.h"
#include "coordinator/store/backup/verify.h"
#include "proto/base/quantities.h"
#include "proto/base/text.h"

namespace paddock {
namespace {

namespace fs = std::filesystem;

void RequireOwnFolder(const LabFolder& folder, const char* command) {
  if (!folder.remote) return;
  throw Error(
      ErrorCode::kFailedPrecondition,
      fmt::format("you are logged in to the lab at {}, but `{}` works on a lab's folder; "
                  "run it on the computer that has the lab, and name the folder with --data{}",
                  folder.Where(), command,
                  folder.named ? "" : ", such as --data " + ShellWord(folder.path)));
}

backup::Observer ObserverFor(Chore& chore) {
  const auto step = [&chore] {
    // So that Ctrl-C leaves nothing half made.
    ThrowIfInterrupted();
    chore.Step();
  };
  return {.on_step = step, .warn = Say};
}

void Record(const LabFolder& folder, const backup::Manifest& manifest,
            const fs::path& destination) {
  // Starting a coordinator would migrate the database, and a backup often precedes an upgrade.
  const Need need = manifest.HasLatestSchema() ? Need::kExistingData : Need::kServe;
  try {
    WithLab(folder, need, [&](LabSession& session) {
      session.client().RecordBackup(ValidUtf8(Printable(destination.string())));
    });
  } catch (const std::exception& error) {
    Say(fmt::format(
        "The backup is made, but is not in the audit log: {}.",
        need == Need::kServe ? "the database is from another version of Paddock" : error.what()));
  }
}

// Names each, and then fails.
void RefuseDamage(const std::vector<std::string>& damaged, const std::string& verdict) {
  constexpr std::size_t kMostNamed = 100;
  if (damaged.empty()) return;
  for (const std::string& what : damaged | std::views::take(kMostNamed)) Say("Damaged: " + what);
  if (damaged.size() > kMostNamed) Say(fmt::format("And {} more.", damaged.size() - kMostNamed));
  throw Error(ErrorCode::kDataLoss, verdict);
}

void VerifyBackup(const fs::path& backup) {
  Chore chore = CommandChore();
  RefuseDamage(backup::Verify(backup, ObserverFor(chore)),
               fmt::format("the backup at {} is not whole", backup.string()));
  Say(fmt::format("The backup at {} is whole.", backup.string()));
}

void BackUp(const Invocation& call) {
  const fs::path destination = fs::absolute(call.Path("DIR"));
  if (call.Has("--verify")) {
    VerifyBackup(destination);
    return;
  }
  const LabFolder& folder = call.folder();
  RequireOwnFolder(folder, "backup");
  std::vector<std::string> damaged;
  const backup::Manifest manifest = [&] {
    const OnInterrupt go_on;
    Chore chore = CommandChore();
    backup::Manifest made = backup::BackUp(folder.path, destination, ObserverFor(chore));
    damaged = backup::FindDamagedRows(destination, ObserverFor(chore));
    return made;
  }();
  Say(fmt::format("Backed up the lab at {} to {}: {}, {}.", folder.Where(), destination.string(),
                  FormatCount(manifest.files.size(), "file"), FormatSize(manifest.Bytes())));
  Say("It holds the lab's keys, so keep it as private as the lab.");
  Record(folder, manifest, destination);
  RefuseDamage(damaged,
               "the lab's database is damaged, and so is this backup, which holds all the rest; "
               "keep your earlier backups, and check the disk");
}

void SayMembers(const backup::Restored& restored, const std::string& introduction) {
  if (restored.voided_invites > 0) {
    Say(fmt::format("Voided {}.", FormatCount(restored.voided_invites, "open invite")));
  }
  if (restored.members.empty()) return;
  Say(introduction);
  for (const v1::LabMember& member : restored.members) {
    Say(fmt::format("  {}  {:8}  {}", member.id(), member.role(), member.name()));
  }
}

void Restore(const Invocation& call) {
  const LabFolder& folder = call.folder();
  RequireOwnFolder(folder, "restore");
  if (call.Has("--new-authority")) {
    const backup::Restored restored = backup::ReplaceAuthority(folder.path);
    Say(fmt::format("The lab at {} has a new CA, and all of its results.", folder.Where()));
    SayMembers(restored, "These members each need a new invite, and stay who they were:");
    return;
  }
  if (!call.Has("DIR")) throw Error(ErrorCode::kInvalidArgument, "name the backup to restore");
  const OnInterrupt go_on;
  Chore chore = CommandChore();
  const backup::Restored restored =
      backup::Restore(fs::absolute(call.Path("DIR")), folder.path, ObserverFor(chore));
  Say(fmt::format("Restored the lab at {} to how it was at {}.", folder.Where(), restored.as_of));
  SayMembers(restored,
             fmt::format("These members are let back in. If one was revoked since, do so again "
                         "before you serve the lab, with `{}`:",
                         folder.Command("members revoke ID")));
  Say("Members who joined since need new invites.");
  Say(fmt::format("Agents reconnect once it is served at its old address: {}",
                  folder.Command("serve --listen HOST:PORT")));
}

}  // namespace

Command BackupCommand() {
  return {.name = "backup",
          .about = "Copy the lab's database, CA and artifacts, even while it runs",
          .parameters = {{.name = "DIR", .about = "A new or empty folder", .required = true},
                         {.name = "--verify", .about = "Make none, but check the backup in DIR"}},
          .run = BackUp,
          .examples = {"paddock --data lab backup /mnt/backups/monday",
                       "paddock backup --verify /mnt/backups/monday"}};
}

Command RestoreCommand() {
  return {.name = "restore",
          .about = "Make a lab from a backup, in a folder that holds none",
          .parameters = {{.name = "DIR", .about = "The backup"},
                         {.name = "--new-authority",
                          .about = "With no backup, give a new CA to a lab that has lost its own",
                          .excludes = {"DIR"}}},
          .run = Restore,
          .examples = {"paddock --data new-lab restore /mnt/backups/monday"}};
}

}  // namespace paddock
