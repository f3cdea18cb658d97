// Keys that are given beside a campaign file, as KEY=VALUE.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "coordinator/campaign/spec/settings.h"

namespace paddock {

inline constexpr const char* kUsualPrompt = "Explain tides to a child.";

struct Overrides {
  // Each stands in place of what the file says, and of those before it.
  std::vector<std::string> forced;
  // Each counts only where nothing else gives its key.
  std::vector<std::string> defaults;
};

// A key of [matrix] goes to every [[arm]] too, and one of [[workload]] to every workload.
void ApplyOverrides(const Overrides& overrides, Setting& file);

// Whether one of them is for this key. Throws for one that is for none.
bool GivesKey(const std::vector<std::string>& overrides, std::string_view key);

}  // namespace paddock
