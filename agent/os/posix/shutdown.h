#pragma once

#include <stop_token>

namespace paddock::agent {

// A source that is stopped by SIGINT, SIGTERM or SIGHUP, and if asked, by the end of standard
// input. Call once, before any other thread starts.
std::stop_source WatchForShutdown(bool until_stdin_closes);

}  // namespace paddock::agent
