// From hf:OWNER/REPO:QUANT and hf:OWNER/REPO:* to files.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "coordinator/campaign/settings.h"
#include "paddock/v1/campaign.pb.h"

namespace paddock {

// The path of each file in a repository at a revision. Throws kNotFound where the hub won't say.
using ListRepository = std::function<std::vector<std::string>(const v1::HubFile&)>;

struct SweptModel {
  v1::Model model;
  // What tells it from the others of a `*`. Empty for any other reference.
  std::string label;
};

// The models that one reference stands for. Without `list`, a quantization is left unresolved.
std::vector<SweptModel> SweepModels(const Setting& reference, const ListRepository& list);

}  // namespace paddock
