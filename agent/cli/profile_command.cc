#include <fmt/core.h>

#include "agent/cli/commands.h"
#include "agent/devices/ios/lan_site.h"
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
  const PhoneAuthority authority = OpenPhoneAuthority(AgentFolder(options), OwnTools(), {});
  WriteFileDurably(fs::absolute(options.file), authority.Profile());
  fmt::print(stderr,
             "Wrote {}. With it, a device trusts this agent as {}, and as no other site.\n"
             "On each iPhone or iPad:\n"
             "  1. Send it the file by AirDrop.\n"
             "  2. Install it in Settings > General > VPN & Device Management.\n"
             "  3. Turn on \"{}\" in Settings > General > About > Certificate Trust Settings.\n",
             options.file.string(), authority.host(), authority.name());
}

}  // namespace paddock::agent
