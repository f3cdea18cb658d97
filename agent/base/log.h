// The agent's log, on standard error. Messages may hold foreign text: it is made printable here.
#pragma once

#include <string_view>

namespace paddock::agent {

void LogInfo(std::string_view message);
void LogWarning(std::string_view message);

}  // namespace paddock::agent
