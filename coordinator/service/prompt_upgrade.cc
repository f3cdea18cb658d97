#include "coordinator/service/prompt_upgrade.h"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/models/chat/chat_prompts.h"
#include "coordinator/models/formats/formats.h"
#include "coordinator/store/campaign_rewrite.h"
#include "coordinator/store/campaign_store.h"
#include "coordinator/store/migrations.h"
#include "proto/wire/artifact_folder.h"

namespace paddock {
namespace {

// Returns whether the campaign has changed.
bool AddPrompts(const ArtifactFolder& artifacts, v1::Campaign& campaign) {
  PromptFormatter formatter(campaign);
  const auto in_lab = [&](const v1::Artifact& file) { return artifacts.Has(file.sha256()); };
  bool changed = false;
  for (v1::Model& model : *campaign.mutable_models()) {
    // No engine on the host is given a model that stays on the hub.
    if (!formatter.Lacks(model) || !std::ranges::all_of(model.files(), in_lab)) continue;
    const auto read = [&](int file, std::uint64_t offset, std::size_t length) {
      return File::OpenToRead(artifacts.PathOf(model.files(file).sha256())).Read(offset, length);
    };
    // The jobs are placed already, so facts and problems stay as they were.
    v1::Model copy = model;
    formatter.Format(FormatOf(copy).Inspect(read, copy), copy);
    *model.mutable_prompts() = copy.prompts();
    changed = changed || !model.prompts().empty();
  }
  return changed;
}

}  // namespace

void AddPromptsToOldCampaigns(const std::filesystem::path& lab_folder,
                              const std::function<void(const std::string&)>& log) {
  Database database(lab_folder / kDatabaseFile);
  Migrate(database);
  const ArtifactFolder artifacts(lab_folder / kArtifactFolder);
  for (const CampaignId id : store::UnfinishedCampaigns(database)) {
    try {
      store::RewriteCampaign(
          database, id, [&](v1::Campaign& campaign) { return AddPrompts(artifacts, campaign); });
    } catch (const std::exception& error) {
      log(fmt::format("campaign {} has no prompts for engines on the host: {}", id, error.what()));
    }
  }
}

}  // namespace paddock
