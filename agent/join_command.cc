#include <fmt/core.h>

#include "agent/commands.h"
#include "agent/link/identity.h"
#include "proto/common/files.h"
#include "proto/common/invite_token.h"
#include "proto/common/text.h"

namespace paddock::agent {

namespace fs = std::filesystem;

void JoinCommand(const std::optional<fs::path>& data_folder, const std::string& token) {
  const v1::Invite invite = DecodeToken(token);
  const fs::path folder = data_folder ? *data_folder : DefaultDataFolder("paddock-agent");
  MakePrivateFolder(folder);
  Identity(folder).Join(invite);

  fmt::print("Joined the lab at {}. To take its jobs, run:\n\n  paddock-agent {}run\n",
             Printable(invite.address()),
             data_folder ? fmt::format("--data {} ", ShellQuoted(folder)) : "");
}

}  // namespace paddock::agent
