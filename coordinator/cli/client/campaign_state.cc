#include "coordinator/cli/client/campaign_state.h"

#include <fmt/core.h>

#include "coordinator/cli/views/terminal.h"

namespace paddock {
namespace {

std::string Predicate(const std::string& state) {
  if (state == "finished") return "has finished";
  if (state == "expired") return "ended at its deadline";
  if (state == "ending") return "is ending, and its last jobs are being stopped";
  return (state == "cancelled" || state == "imported" ? "was " : "is ") + state;
}

}  // namespace

bool HasEnded(const v1::CampaignSummary& campaign) {
  const std::string& state = campaign.state();
  return state == "finished" || state == "cancelled" || state == "expired" || state == "imported";
}

void SayState(const v1::CampaignSummary& campaign, const LabFolder& folder) {
  const std::string counts = fmt::format(
      ": {} measured, {} failed, {} not run{}", campaign.measured(), campaign.failed(),
      campaign.not_run(), HasEnded(campaign) ? "" : fmt::format(", {} to go", campaign.pending()));
  Say(fmt::format("Campaign {} ({}) in the lab at {} {}{}.", campaign.id(), campaign.name(),
                  folder.Where(), Predicate(campaign.state()),
                  campaign.imported_records() == 0 ? counts : ""));
  for (const std::string& reason : campaign.not_run_reasons()) Say("  Not run: " + reason);
}

}  // namespace paddock
