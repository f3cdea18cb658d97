#include "agent/devices/mac/mac_device.h"

#include <absl/strings/str_join.h>

#include <utility>

#include "agent/os/macos/host.h"
#include "agent/os/macos/state.h"
#include "agent/os/macos/tools.h"
#include "proto/machine/machine_lock.h"

namespace paddock::agent {
namespace {

// None of these prints a serial number, as system_profiler and ioreg do.
Inspection InspectMac(const Tools& tools) {
  const std::vector<std::vector<std::string>> commands = {
      {"sw_vers"},
      {"sysctl", "hw.model", "machdep.cpu.brand_string", "hw.logicalcpu_max", "hw.memsize"},
      {"pmset", "-g", "batt"},
      {"pmset", "-g", "therm"},
      {"pmset", "-g"},
      {"notifyutil", "-g", "com.apple.system.thermalpressurelevel"}};
  Inspection inspection;
  for (const std::vector<std::string>& words : commands) {
    const ToolResult result = tools.Run(words, std::chrono::seconds(5));
    inspection.raw[absl::StrJoin(words, " ")] =
        result.succeeded() ? result.output : result.Describe();
  }
  return inspection;
}

}  // namespace

Device MacDevice(Tools tools) {
  tools = WithMacTools(std::move(tools));
  Device mac = {.description = DescribeMac(tools),
                .read_state = [tools] { return ReadMacState(tools); },
                // macOS keeps no count.
                .count_oom_kills = [] { return std::uint64_t{0}; },
                .lock_folder = MachineLockFolder()};
  // Metal has one for each app, in a folder of the user's that no setting moves.
  mac.shares_shader_cache = true;
  mac.inspect = [tools] { return InspectMac(tools); };
  return mac;
}

}  // namespace paddock::agent
