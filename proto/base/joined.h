#pragma once

#include <absl/strings/str_join.h>

#include <string>
#include <vector>

namespace paddock {

// Without the parts that are empty.
inline std::string Joined(std::vector<std::string> parts, const char* separator) {
  std::erase(parts, "");
  return absl::StrJoin(parts, separator);
}

}  // namespace paddock
