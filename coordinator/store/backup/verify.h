// Reads a backup through, as a lab would.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "coordinator/store/backup/copying.h"

namespace paddock::backup {

// Names each report, record and definition in the backup's database that is damaged.
std::vector<std::string> FindDamagedRows(const std::filesystem::path& backup,
                                         const Observer& observer);

// Also names each file that is not as the manifest has it.
std::vector<std::string> Verify(const std::filesystem::path& backup, const Observer& observer);

}  // namespace paddock::backup
