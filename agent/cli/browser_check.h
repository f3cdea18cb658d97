// Whether a service would have anything to measure with. A browser that works for whoever types the
// command may not for the service's user, so a second process tries it as that user.
#pragma once

#include <cstdint>
#include <filesystem>

#include "agent/service/service.h"

namespace paddock::agent {

// `paddock-agent --check-browsers DATA_FOLDER` exits with the result of CheckOwnBrowsers().
inline constexpr const char* kCheckBrowsersCommand = "--check-browsers";

// 1 and 2 are the agent's failures.
enum class BrowserCheck : std::uint8_t { kBrowserWorks = 0, kOnlyOtherWork = 3, kNothing = 4 };

// Starts browsers on a page until one opens it, and logs why the others don't.
BrowserCheck CheckOwnBrowsers(const std::filesystem::path& agent_folder);

// Runs that as the service would, once no job is being measured, and prints its log. Throws
// kFailedPrecondition, with the fix, unless there is a browser or an engine, or devices may come.
void CheckServiceBrowsers(const Service& service);

}  // namespace paddock::agent
