#include <fmt/core.h>

#include "coordinator/analysis/record_file.h"
#include "coordinator/campaign/quantities.h"
#include "coordinator/cli/campaign_source.h"
#include "coordinator/cli/commands.h"
#include "coordinator/cli/lab_session.h"
#include "coordinator/cli/terminal.h"
#include "proto/common/text.h"

namespace paddock {
namespace {

void ImportRuns(const Invocation& call) {
  const LabFolder& folder = call.folder();
  std::vector<std::pair<std::string, std::string>> files;
  std::size_t bytes = 0;
  for (const std::string& path : call.Paths("FILE")) {
    std::string content = ReadUpTo(path, kMaxImportBytes);
    RequireImportSize(bytes += content.size());
    files.emplace_back(ValidUtf8(path), std::move(content));
  }
  v1::ImportRunsResponse response;
  WithLab(folder, Need::kData,
          [&](LabSession& session) { response = session.client().Import(files); });
  for (const v1::ImportedCampaign& campaign : response.campaigns()) {
    Say(fmt::format("Campaign {} ({}) in the lab at {}: {} added, {} there already.", campaign.id(),
                    campaign.name(), folder.Where(), FormatCount(campaign.added(), "record"),
                    campaign.known()));
  }
}

}  // namespace

Command ImportCommand() {
  return {.name = "import",
          .about = "Add files of run records to the lab, all or none",
          .parameters = {{.name = "FILE",
                          .about = "JSON Lines, or a JSON array",
                          .required = true,
                          .repeats = true}},
          .run = ImportRuns,
          .examples = {"paddock import runs.jsonl"}};
}

}  // namespace paddock
