// What this user has set up for the hub, found where huggingface_hub looks for it. Nothing here is
// ever written.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "paddock/v1/campaign.pb.h"

namespace paddock {

// With no slash at its end.
std::string HubEndpoint();

struct HubToken {
  // Empty for none.
  std::string secret;
  // It was saved by `hf auth login`, and not set for this program.
  bool from_login = false;
};

HubToken FindHubToken();

// A file in the Hugging Face cache that stands for this pinned one, and has its size. Its content
// is still to be checked.
std::optional<std::filesystem::path> FindInHubCache(const v1::HubFile& file,
                                                    const v1::Artifact& artifact);

}  // namespace paddock
