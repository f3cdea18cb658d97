#include <fmt/core.h>

#include "coordinator/analysis/record_file.h"
#include "coordinator/campaign/quantities.h"
#include "coordinator/cli/campaign_source.h"
#include "coordinator/cli/commands.h"
#include "coordinator/cli/terminal.h"
#include "proto/common/text.h"

namespace paddock {

void ImportRuns(const LabFolder& folder, const std::vector<std::string>& paths) {
  std::vector<std::pair<std::string, std::string>> files;
  std::size_t bytes = 0;
  for (const std::string& path : paths) {
    std::string content = ReadUpTo(path, kMaxImportBytes);
    RequireImportSize(bytes += content.size());
    files.emplace_back(ValidUtf8(path), std::move(content));
  }
  v1::ImportRunsResponse response;
  WithLab(folder, Need::kData,
          [&](LabSession& session) { response = session.client().Import(files); });
  for (const v1::ImportedCampaign& campaign : response.campaigns()) {
    Say(fmt::format("Campaign {} ({}) in the lab at {}: {} added, {} there already.", campaign.id(),
                    campaign.name(), folder.path.string(), FormatCount(campaign.added(), "record"),
                    campaign.known()));
  }
}

}  // namespace paddock
