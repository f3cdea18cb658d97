// The proxy variables that a service takes over from `join --service`. They can hold a password,
// and every user can read a unit's environment, so they are kept in the data folder.
#pragma once

#include <filesystem>

#include "agent/os/posix/process_tree.h"

namespace paddock::agent {

// Replaces those that were kept before.
void KeepProxies(const std::filesystem::path& data_folder, const Environment& environment);

// Sets those that this process's environment lacks. Call it before any other thread reads that.
void UseKeptProxies(const std::filesystem::path& data_folder);

}  // namespace paddock::agent
