#pragma once

#include <string_view>

namespace paddock {

inline constexpr std::string_view kAgentRole = "agent";
inline constexpr std::string_view kOperatorRole = "operator";
inline constexpr std::string_view kViewerRole = "viewer";

}  // namespace paddock
