// An engine in a folder of its author's, as `paddock engines add` takes it.
#pragma once

#include <filesystem>
#include <utility>
#include <vector>

#include "paddock/v1/campaign.pb.h"

namespace paddock {

struct EngineFolder {
  // It has no name yet.
  v1::Engine engine;
  std::vector<std::pair<std::filesystem::path, v1::Artifact>> files;
};

// The folder has a manifest.json, or a folder with one for each variant. Throws kInvalidArgument.
EngineFolder ReadEngineFolder(const std::filesystem::path& folder);

}  // namespace paddock
