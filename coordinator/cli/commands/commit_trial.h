// What `check` and `bisect` measure of each commit.
#pragma once

#include <string>
#include <vector>

#include "coordinator/cli/client/command.h"
#include "coordinator/cli/client/lab_client.h"
#include "coordinator/cli/commands/campaign_source.h"

namespace paddock {

// The repository, then the two options that name commits, and then what to measure.
std::vector<Parameter> TrialParameters(const Parameter& older, const Parameter& newer);

// The user's file with their options, or else a short workload that still lacks model and backend.
v1::CampaignFile ReadTrialFile(const Invocation& call);

struct CommitTrial {
  // Throws for a mistake in the file, so that no build is made in vain.
  CommitTrial(const Invocation& call, v1::CampaignFile file, const LabClient& lab);

  // Its engines are still to be given.
  CampaignSource source;
  // Those that its arms need on the lab's devices.
  std::vector<std::string> variants;
};

}  // namespace paddock
