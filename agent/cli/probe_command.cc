#include <absl/cleanup/cleanup.h>

#include <vector>

#include "agent/base/log.h"
#include "agent/cli/commands.h"
#include "agent/cli/providers.h"
#include "agent/os/posix/shutdown.h"
#include "agent/probe/findings_view.h"
#include "proto/base/files.h"
#include "proto/base/output.h"
#include "proto/base/output_format.h"
#include "proto/base/random_id.h"
#include "proto/machine/machine_lock.h"

namespace paddock::agent {

namespace fs = std::filesystem;

void ProbeCommand(const AgentChoice& agent, Format format) {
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

  const DeviceProviders providers =
      MakeProviders({.data_folder = fs::absolute(agent.Folder()), .work_folder = scratch});
  std::vector<Findings> findings;
  for (const std::unique_ptr<DeviceProvider>& provider : providers) {
    for (const std::shared_ptr<Device>& device : provider->Find(stop)) {
      findings.push_back(Examine(*device, scratch, stop));
    }
    // It is the computer that lacks something.
    if (const std::string advice = provider->advice(); !advice.empty()) {
      findings.at(0).advice.push_back(advice);
    }
  }
  Print(RenderFindings(findings, format));
}

}  // namespace paddock::agent
