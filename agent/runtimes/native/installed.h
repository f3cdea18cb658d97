// Engines that run with no browser. Each is a folder, with a manifest.json and a program.
#pragma once

#include <filesystem>
#include <vector>

#include "paddock/v1/engine.pb.h"

namespace paddock::agent {

inline constexpr const char* kHostEngineProgram = "engine";

// Where they are installed, beside this program.
std::filesystem::path HostEnginesFolder();

// As its files are now. Throws if they can't be read, or are another version of Paddock's own.
v1::HostEngine ReadHostEngine(const std::filesystem::path& folder);

// Those under `folder`. One for which that throws is logged, and left out.
std::vector<v1::HostEngine> FindHostEngines(const std::filesystem::path& folder);

}  // namespace paddock::agent
