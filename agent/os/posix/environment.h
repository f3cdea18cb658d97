#pragma once

#include <filesystem>

#include "agent/os/posix/process_tree.h"

namespace paddock::agent {

// What a browser may see of `inherited`, with its home and the GPU drivers' shader caches in
// folders that this makes under `caches`. A snap keeps the real home: snapd needs it, and gives
// the browser another. So does a Mac's browser, or macOS asks the user for a missing keychain.
Environment BrowserEnvironment(const Environment& inherited, const std::filesystem::path& caches,
                               bool keeps_home);

}  // namespace paddock::agent
