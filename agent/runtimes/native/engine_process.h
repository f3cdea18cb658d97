#pragma once

#include <stop_token>

#include "agent/os/posix/process_tree.h"
#include "agent/report/report_builder.h"

namespace paddock::agent {

// Starts an engine's program, and follows the events that it prints until `builder` has an ending.
// Throws if stopped first. Either way its processes are gone, and their record is in the report.
// Returns whether it left in good order after its last event, and so saved the driver's caches.
bool RunEngineProcess(const std::filesystem::path& supervisor, Command command,
                      Clock::duration timeout, ReportBuilder& builder, const std::stop_token& stop);

}  // namespace paddock::agent
