#pragma once

#include <filesystem>
#include <string>

namespace paddock {

// Writes a file that the user asked for, and says so. A new one is readable by all.
void SaveForOthers(const std::filesystem::path& path, const std::string& content);

}  // namespace paddock
