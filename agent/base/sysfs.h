// Reading the kernel's small text files, any of which may be missing or unreadable.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace paddock::agent {

// Valid UTF-8, up to the first NUL, without the space around it. Empty where it can't be read.
std::string ReadText(const std::filesystem::path& path);

// Nothing unless all of `text` is a number. In base 16 it may start with "0x".
std::optional<std::int64_t> ParseNumber(std::string_view text, int base = 10);

// The value of each "`key`: value" line.
std::vector<std::string> ValuesOf(const std::string& text, std::string_view key);
// The first of them, or empty.
std::string ValueOf(const std::string& text, std::string_view key);

// The entries whose names start with `prefix`, sorted.
std::vector<std::filesystem::path> ListFolder(const std::filesystem::path& folder,
                                              std::string_view prefix = "");

}  // namespace paddock::agent
