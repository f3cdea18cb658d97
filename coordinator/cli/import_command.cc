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
  WithLab(folder, Need::kData, [&](LabSession& session) {
    response = session.client().Import(files, ValidUtf8(call.Text("--campaign")));
  });
  for (const v1::ImportedCampaign& campaign : response.campaigns()) {
    Say(fmt::format("Campaign {} ({}) in the lab at {}: {} added, {} there already.", campaign.id(),
                    campaign.name(), folder.Where(), FormatCount(campaign.added(), "record"),
                    campaign.known()));
  }
}

}  // namespace

Command ImportCommand() {
  return {
      .name = "import",
      .about = "Add run records or webgpu-bench results to the lab, all or none",
      .parameters = {{.name = "FILE",
                      .about = "JSON Lines, a JSON array, or a result file of webgpu-bench",
                      .required = true,
                      .repeats = true},
                     {.name = "--campaign",
                      .about = "For records that name none (default: webgpu-bench, for its files)",
                      .value = "NAME"}},
      .run = ImportRuns,
      .examples = {"paddock import quants.jsonl", "paddock import results.json --campaign april"}};
}

}  // namespace paddock
