#pragma once

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "paddock/v1/lab.pb.h"
#include "proto/base/user_file.h"

namespace paddock {

// A campaign file from this computer's disk, with the models that it names by path.
struct CampaignSource {
  v1::CampaignFile file;
  std::vector<std::pair<std::filesystem::path, v1::Artifact>> uploads;
};

// Checks the file and hashes its local models. Throws kInvalidArgument for any mistake in it, and
// for a local model that is damaged.
CampaignSource ReadCampaignSource(const std::filesystem::path& path);

}  // namespace paddock
