#include "coordinator/service/prompt_upgrade.h"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/models/chat/chat_prompts.h"
#include "coordinator/models/formats/gguf_facts.h"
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
    const auto read = [&](int part, std::uint64_t offset, std::size_t length) {
      return File::OpenToRead(artifacts.PathOf(model.files(part).sha256())).Read(offset, length);
    };
    // The jobs are placed already, so facts and problems stay as they were.
    v1::Model copy = model;
    formatter.Format(InspectModel(read, copy).get(), copy);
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
      // Not by LoadCampaign, whose corrections are not to be stored.
      v1::Campaign campaign;
      if (Rows rows = database.Query("SELECT pinned FROM campaigns WHERE id = ?", id);
          rows.Next()) {
        campaign = rows.Parsed<v1::Campaign>(0);
      }
      if (!AddPrompts(artifacts, campaign)) continue;
      database.Execute("UPDATE campaigns SET pinned = ? WHERE id = ?",
                       Blob{campaign.SerializeAsString()}, id);
    } catch (const std::exception& error) {
      log(fmt::format("campaign {} has no prompts for engines on the host: {}", id, error.what()));
    }
  }
}

}  // namespace paddock
