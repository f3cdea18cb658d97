#pragma once

#include <filesystem>
#include <memory>

#include "agent/runtimes/local_browser.h"

namespace paddock::agent {

// WebKitGTK's MiniBrowser, on a virtual display. `driver` is WebKitWebDriver.
std::shared_ptr<Browser> MakeWebKit(const std::filesystem::path& driver, const BrowserHost& host);

}  // namespace paddock::agent
