#include "proto/wire/file_tree.h"

#include <absl/strings/str_split.h>

#include <set>
#include <string_view>

namespace paddock {

std::optional<std::string> FindStrayPath(const std::vector<std::string>& paths) {
  std::set<std::string_view> seen;
  for (const std::string& path : paths) {
    // The system would take the path to end at a zero byte.
    if (!seen.insert(path).second || path.find('\0') != std::string::npos) return path;
    for (const auto part : absl::StrSplit(path, '/')) {
      if (part.empty() || part == "." || part == "..") return path;
    }
  }
  return std::nullopt;
}

}  // namespace paddock
