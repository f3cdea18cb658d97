#pragma once

#include <filesystem>
#include <stop_token>

#include "agent/devices/device.h"
#include "agent/runner/page_watch.h"
#include "agent/runtimes/browser.h"
#include "paddock/v1/report.pb.h"

namespace paddock::agent {

// Starts a device's browser as a job would, on a built-in page that only looks at what is offered.
// The report has `environment` if that worked, and else says why not. `scratch` is a folder to
// write in, and `stock` is as in Launch. Throws only if stopped.
v1::Report OpenProbePage(Device& device, Browser& browser, bool stock,
                         const std::filesystem::path& scratch, const std::stop_token& stop,
                         const PageLimits& limits = {});

}  // namespace paddock::agent
