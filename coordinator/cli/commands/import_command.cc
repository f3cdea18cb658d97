#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "coordinator/cli/client/import_file.h"
#include "coordinator/cli/client/lab_session.h"
#include "coordinator/cli/commands/commands.h"
#include "coordinator/cli/views/terminal.h"
#include "proto/base/quantities.h"
#include "proto/base/text.h"
#include "proto/wire/import_limit.h"

namespace paddock {
namespace {

void ImportRuns(const Invocation& call) {
  const LabFolder& folder = call.folder();
  std::vector<ImportFile> files;
  std::size_t bytes = 0;
  for (const std::string& path : call.Paths("FILE")) {
    RequireImportSize(bytes += files.emplace_back(path).size());
  }
  v1::ImportRunsResponse response;
  v1::ListCampaignsResponse all;
  WithLab(folder, Need::kData, [&](LabSession& session) {
    response = session.client().Import(files, ValidUtf8(call.Text("--campaign")));
    all = session.client().Campaigns();
  });
  std::set<std::string> names;
  for (const v1::ImportedCampaign& campaign : response.campaigns()) {
    Say(fmt::format("Campaign {} ({}) in the lab at {}: {} added, {} there already.", campaign.id(),
                    campaign.name(), folder.Where(), FormatCount(campaign.added(), "record"),
                    campaign.known()));
    if (campaign.added() > 0) names.insert(campaign.name());
  }
  for (const std::string& name : names) {
    const auto count = std::ranges::count(all.campaigns(), name, &v1::CampaignSummary::name);
    if (count < 2) continue;
    Say(fmt::format(
        "The lab has {0} campaigns named {1}. That name means the last to come in, and {1}~1 the "
        "one before.",
        count, name));
  }
}

}  // namespace

Command ImportCommand() {
  return {
      .name = "import",
      .about = "Add run records, or results of llama-bench or webgpu-bench, to the lab",
      .parameters = {{.name = "FILE",
                      .about = "JSON Lines, JSON or CSV. All the files are stored, or none",
                      .required = true,
                      .repeats = true},
                     {.name = "--campaign",
                      .about = "For records that name none (default: llama-bench or webgpu-bench)",
                      .value = "NAME"}},
      .run = ImportRuns,
      .examples = {"paddock import quants.jsonl", "paddock import results.json --campaign april"}};
}

}  // namespace paddock
