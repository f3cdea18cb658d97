// Which commits a bisect measures next, and what it has found. It keeps nothing: each answer goes
// through the stored steps again, so a restart changes none of them.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "paddock/v1/bisect.pb.h"

namespace paddock {

struct SearchState {
  // With its `purpose`, `sought`, `baseline`, `commit` and, unless the file's is to count,
  // `threshold`. Absent once the search has ended.
  std::optional<v1::BisectStep> next;
  // In the order of the commits.
  std::vector<v1::BisectFinding> findings;
};

// It goes by the steps that have an outcome.
SearchState Search(const v1::Bisect& bisect);

// The commits that the step after the last may need, if the last has no outcome yet.
std::vector<std::uint32_t> CommitsAhead(v1::Bisect bisect);

}  // namespace paddock
