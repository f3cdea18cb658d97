#pragma once

#include <optional>
#include <string>
#include <vector>

namespace paddock {

// The first path that can't be one of a tree of files: it comes twice, or a part of it between
// slashes is empty, . or .. and so might lead out of the tree.
std::optional<std::string> FindStrayPath(const std::vector<std::string>& paths);

}  // namespace paddock
