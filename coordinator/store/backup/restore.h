#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "coordinator/store/backup/copying.h"
#include "paddock/v1/fleet.pb.h"

namespace paddock::backup {

struct Restored {
  // When the backup was made.
  std::string as_of;
  int voided_invites = 0;
  // Those who are not revoked.
  std::vector<v1::LabMember> members;
};

// Makes a lab from a backup, in a folder that has no database. That appears last, so after a
// failure or a crash it can be tried again.
Restored Restore(const std::filesystem::path& backup, const std::filesystem::path& lab,
                 const Observer& observer);

// Gives a new CA to a lab that has lost its own.
Restored ReplaceAuthority(const std::filesystem::path& lab);

}  // namespace paddock::backup
