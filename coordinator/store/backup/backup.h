#pragma once

#include <filesystem>

#include "coordinator/store/backup/copying.h"
#include "coordinator/store/backup/manifest.h"

namespace paddock::backup {

// Copies a lab, running or not, to a new or empty folder. If it throws, it leaves no file there.
Manifest BackUp(const std::filesystem::path& lab, const std::filesystem::path& destination,
                const Observer& observer);

}  // namespace paddock::backup
