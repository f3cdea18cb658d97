#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "coordinator/campaign/spec/engine_options.h"
#include "coordinator/campaign/spec/model_sweep.h"
#include "coordinator/campaign/spec/overrides.h"
#include "coordinator/campaign/spec/settings.h"
#include "coordinator/campaign/spec/workloads.h"
#include "paddock/v1/campaign.pb.h"
#include "paddock/v1/lab.pb.h"

namespace paddock {

// Where the file asks for an arm's engine, variant, threads and options.
struct ArmPlaces {
  Place engine;
  Place variant;
  Place threads;
  OptionPlaces options;
};

// A campaign with nothing pinned yet. The places are for mistakes that only the lab can find.
struct ParsedCampaign {
  v1::Campaign campaign;
  std::vector<Place> model_places;
  std::vector<ArmPlaces> arm_places;
};

bool IsCampaignName(const std::string& name);
void RequireCampaignName(const std::string& name, const Place& place);

// Throws kInvalidArgument with file, line, key and fix. Without `hub`, hf:OWNER/REPO:* is one
// model. `host_engines` are the names of those that run with no browser.
ParsedCampaign ParseCampaign(const std::string& file_name, std::string_view content,
                             const Repositories& hub = {},
                             const std::set<std::string>& host_engines = {},
                             const Overrides& overrides = {}, const PromptReader& read_prompt = {});

// Without `read_prompt`, prompt files are those that came with the file.
ParsedCampaign ParseCampaign(const v1::CampaignFile& file, const Repositories& hub = {},
                             const std::set<std::string>& host_engines = {},
                             const PromptReader& read_prompt = {});

}  // namespace paddock
