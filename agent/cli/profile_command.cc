#include <fmt/core.h>

#include "agent/cli/commands.h"
#include "agent/cli/providers.h"
#include "proto/base/files.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;

// A profile made in any other folder would be one that no agent's pages match.
fs::path AgentFolder(const ProfileOptions& options) {
  fs::path usual = options.data_folder ? *options.data_folder : DefaultDataFolder("paddock-agent");
  const fs::path& needed = options.lab_folder ? *options.lab_folder : usual;
  if (!fs::is_directory(needed)) {
    throw Error(ErrorCode::kNotFound,
                fmt::format("there is no {}; run `paddock-agent join -` first or, for the agent "
                            "that `paddock run` starts, name its lab: `paddock-agent profile --lab "
                            "{}`",
                            needed.string(), DefaultDataFolder("paddock").string()));
  }
  if (!options.lab_folder) return usual;
  MakePrivateFolder(*options.lab_folder / "agent");
  return *options.lab_folder / "agent";
}

}  // namespace

void ProfileCommand(const ProfileOptions& options) {
  for (const auto& provider : MakeProviders({.data_folder = fs::absolute(AgentFolder(options))})) {
    if (const std::optional<TrustProfile> profile = provider->MakeTrustProfile()) {
      WriteFileDurably(fs::absolute(options.file), profile->content);
      fmt::print(stderr, "Wrote {}. {}", options.file.string(), profile->instructions);
      return;
    }
  }
}

}  // namespace paddock::agent
