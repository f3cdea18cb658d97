#include <absl/cleanup/cleanup.h>

#include <vector>

#include "agent/base/log.h"
#include "agent/cli/commands.h"
#include "agent/devices/computer/devices.h"
#include "agent/os/posix/shutdown.h"
#include "agent/page_server/page_server.h"
#include "agent/probe/findings_view.h"
#include "proto/base/files.h"
#include "proto/base/random_id.h"
#include "proto/machine/machine_lock.h"

namespace paddock::agent {

namespace fs = std::filesystem;

void ProbeCommand(const ProbeOptions& options) {
  const std::stop_source shutdown = WatchForShutdown(/*until_stdin_closes=*/false);
  const std::stop_token stop = shutdown.get_token();
  // Even finding a browser starts it, to ask its version.
  const MachineLock lock(
      MachineLockFolder(),
      [] { LogInfo("an agent is measuring this computer; waiting for its job to end"); }, stop);

  // A running agent's data folder is left alone.
  const fs::path scratch =
      fs::absolute(fs::temp_directory_path()) / ("paddock-probe-" + RandomId());
  MakePrivateFolder(scratch);
  const absl::Cleanup drop_scratch = [&] {
    std::error_code ignored;
    fs::remove_all(scratch, ignored);
  };

  PageServer server(scratch / "port");
  std::vector<Findings> findings;
  // Only the agent's own folder has the computer's class, and the authority that phones trust.
  const auto agent_folder = [&] {
    if (options.lab_folder) return fs::absolute(*options.lab_folder / "agent");
    return fs::absolute(options.data_folder ? *options.data_folder
                                            : DefaultDataFolder("paddock-agent"));
  };
  for (const Device& device : FindDevices(scratch, agent_folder(), stop)) {
    const std::shared_ptr<Site> own_site =
        device.attached && device.attached->IsReady() ? device.attached->OpenSite(stop) : nullptr;
    findings.push_back(Examine(device, own_site ? *own_site : server.site(), scratch, stop));
  }
  Print(RenderFindings(findings, options.format));
}

}  // namespace paddock::agent
