#include <fmt/core.h>

#include "agent/cli/commands.h"
#include "agent/cli/providers.h"
#include "proto/base/files.h"
#include "proto/base/paths.h"

namespace paddock::agent {

namespace fs = std::filesystem;

void ProfileCommand(const AgentChoice& agent, const fs::path& file) {
  // A profile made in any other folder would be one that no agent's pages match.
  if (const fs::path needed = agent.lab_folder.value_or(agent.Folder());
      !fs::is_directory(needed)) {
    throw Error(ErrorCode::kNotFound,
                fmt::format("there is no {}; run `paddock-agent join -` first or, for the agent "
                            "that `paddock run` starts, name its lab: `paddock-agent profile --lab "
                            "{}`",
                            needed.string(), DefaultDataFolder("paddock").string()));
  }
  if (agent.lab_folder) MakePrivateFolder(agent.Folder());
  for (const auto& provider : MakeProviders({.data_folder = fs::absolute(agent.Folder())})) {
    if (const std::optional<TrustProfile> profile = provider->MakeTrustProfile()) {
      WriteFileDurably(fs::absolute(file), profile->content);
      fmt::print(stderr, "Wrote {}. {}", file.string(), profile->instructions);
      return;
    }
  }
}

}  // namespace paddock::agent
