// Reading small files and folders that may be missing or unreadable, such as the kernel's.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace paddock::agent {

// Valid UTF-8, up to the first NUL, without the space around it. Empty where it can't be read.
std::string ReadText(const std::filesystem::path& path);

// The entries whose names start with `prefix`, sorted.
std::vector<std::filesystem::path> ListFolder(const std::filesystem::path& folder,
                                              std::string_view prefix = "");

}  // namespace paddock::agent
