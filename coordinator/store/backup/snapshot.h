#pragma once

#include <cstddef>
#include <filesystem>

#include "coordinator/store/backup/copying.h"

namespace paddock::backup {

// Copies the lab's database as of one moment, whoever writes to it, and checks the copy. The
// database is only read, and needs no room on its disk. Returns the version of its schema.
std::size_t SnapshotDatabase(const std::filesystem::path& lab, const std::filesystem::path& copy,
                             const Observer& observer);

}  // namespace paddock::backup
