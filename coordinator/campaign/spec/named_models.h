// [[model]] tables, which give one name to a model's files in several formats.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "coordinator/campaign/spec/campaign_file.h"
#include "coordinator/models/formats/model_format.h"

namespace paddock {

struct NamedModel {
  struct Member {
    v1::Model model;
    Setting source;
  };
  std::string name;
  Setting table;
  // In the order of the formats.
  std::vector<Member> members;
  // What their quality is measured against.
  std::optional<Member> reference;
};

std::vector<NamedModel> ReadNamedModels(const Setting& file, const Repositories& hub);

// Adds its formats to the campaign, which then lie together, and then its reference if that is new.
void AddNamedModel(const NamedModel& named, ParsedCampaign& parsed);

// Gives each arm of a named model the first format that its engine takes, and drops the formats
// that no arm has. An arm whose engine takes none keeps the first.
void PairWithFormats(const std::function<bool(const v1::Arm&, const ModelFormat&)>& takes,
                     ParsedCampaign& parsed);

// Converters change chat templates, so a format takes the prompts of any other of its name.
void SharePrompts(const v1::Campaign& campaign, v1::Model& model);

}  // namespace paddock
