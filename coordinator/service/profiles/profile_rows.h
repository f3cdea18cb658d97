#pragma once

#include <string>
#include <vector>

#include "paddock/v1/profile.pb.h"

namespace paddock {

struct NamedProfile {
  std::string arm;
  v1::Profile profile;
};

// Of one arm, or of the second beside the first, in the order of ProfileResult.rows.
std::vector<v1::ProfileRow> ProfileRows(const std::vector<NamedProfile>& arms);

}  // namespace paddock
