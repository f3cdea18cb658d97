#pragma once

#include <filesystem>
#include <memory>

#include "agent/runtimes/local_browser.h"

namespace paddock::agent {

// The Mac's own Safari. `driver` is safaridriver.
std::shared_ptr<Browser> MakeSafari(const std::filesystem::path& driver, const BrowserHost& host);

}  // namespace paddock::agent
