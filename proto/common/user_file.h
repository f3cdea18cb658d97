#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

namespace paddock {

// A file or pipe that the user named. It stops soon after `limit`, which is enough to refuse it.
std::string ReadUpTo(const std::filesystem::path& path, std::size_t limit);

}  // namespace paddock
