#include "coordinator/cli/client/campaign_state.h"

#include <fmt/core.h>

#include "coordinator/cli/views/terminal.h"
#include "coordinator/results/states.h"

namespace paddock {
namespace {

std::string Predicate(CampaignStatus status) {
  if (status == CampaignStatus::kFinished) return "has finished";
  if (status == CampaignStatus::kExpired) return "ended at its deadline";
  if (status == CampaignStatus::kEnding) return "is ending, and its last jobs are being stopped";
  return fmt::format("{} {}", HasEnded(status) ? "was" : "is", WireName(status));
}

}  // namespace

bool HasEnded(const v1::CampaignSummary& campaign) { return HasEnded(CampaignStatusOf(campaign)); }

void SayState(const v1::CampaignSummary& campaign, const LabFolder& folder) {
  const std::string counts = fmt::format(
      ": {} measured, {} failed, {} not run{}", campaign.measured(), campaign.failed(),
      campaign.not_run(), HasEnded(campaign) ? "" : fmt::format(", {} to go", campaign.pending()));
  Say(fmt::format("Campaign {} ({}) in the lab at {} {}{}.", campaign.id(), campaign.name(),
                  folder.Where(), Predicate(CampaignStatusOf(campaign)),
                  campaign.imported_records() == 0 ? counts : ""));
  for (const std::string& reason : campaign.not_run_reasons()) Say("  Not run: " + reason);
}

}  // namespace paddock
