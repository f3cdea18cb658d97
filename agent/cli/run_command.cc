#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <future>
#include <utility>
#include <vector>

#include "agent/base/log.h"
#include "agent/cli/commands.h"
#include "agent/connection/grpc/link.h"
#include "agent/connection/identity.h"
#include "agent/connection/renewer.h"
#include "agent/devices/computer/devices.h"
#include "agent/devices/ios/phone_watcher.h"
#include "agent/os/posix/shutdown.h"
#include "agent/page_server/page_server.h"
#include "agent/service/first_connection.h"
#include "agent/service/launchd/mac_service.h"
#include "agent/service/proxies.h"
#include "agent/worker/worker.h"
#include "proto/base/files.h"
#include "proto/base/platform.h"
#include "proto/client/join.h"
#include "proto/machine/machine_lock.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::seconds kLinkCloseLimit{1};

fs::path OpenDataFolder(const RunOptions& options) {
  if (options.lab_folder) {
    if (!fs::is_directory(*options.lab_folder)) {
      throw Error(ErrorCode::kNotFound,
                  fmt::format("there is no lab in {0}; start one with `paddock --data {0} serve`",
                              options.lab_folder->string()));
    }
    MakePrivateFolder(*options.lab_folder / "agent");
    return fs::canonical(*options.lab_folder / "agent");
  }
  const fs::path folder =
      options.data_folder ? *options.data_folder : DefaultDataFolder("paddock-agent");
  if (!Identity(folder, JoinLab).HasJoined()) {
    throw Error(ErrorCode::kFailedPrecondition,
                fmt::format("the agent in {} has not joined a lab; run `paddock invite` on the "
                            "coordinator's computer, and then `paddock-agent join -` here, "
                            "which asks for the invite",
                            folder.string()));
  }
  return fs::canonical(folder);
}

File LockDataFolder(const fs::path& folder) {
  File lock = File::OpenToAppend(folder / "lock");
  if (!lock.TryLock()) {
    throw Error(ErrorCode::kFailedPrecondition,
                fmt::format("another agent is running in {}; stop it first", folder.string()));
  }
  return lock;
}

// Null where this computer drives none.
std::unique_ptr<PhoneWatcher> WatchPhones(const fs::path& folder, AgentState& agent_state,
                                          const std::stop_token& stop) {
  const auto [tools, advice] = FindPhoneTools(folder, OwnTools(), MachineLockFolder());
  if (!advice.empty()) LogInfo(advice);
  if (!tools) return nullptr;
  const auto tell_agent_state = [&agent_state](const std::string& key, const auto& description) {
    if (description) {
      agent_state.Describe(*description);
    } else {
      agent_state.Withdraw(key);
    }
  };
  return std::make_unique<PhoneWatcher>(tools, tell_agent_state, stop);
}

void Serve(const fs::path& folder, const CredentialSource& credentials, Renewer& renewer,
           const Device& host, const CacheLimits& cache_limits, StartStatus& status,
           std::stop_source& shutdown) {
  const std::stop_token stop = shutdown.get_token();
  AgentState agent_state;
  Spool spool(folder / "spool", folder / "spool-reserve");
  const std::vector<std::string> earlier_attempts = spool.AttemptIds();
  for (const std::string& id : earlier_attempts) agent_state.Hold(id);
  agent_state.Describe(host.description);
  // Before the link, so that a campaign which waits for this agent finds its phones too.
  std::unique_ptr<PhoneWatcher> dock = WatchPhones(folder, agent_state, stop);

  PageServer server(folder / "port");
  // macOS takes each new build for another program, so an upgrade can cut launchd's agent off.
  bool may_lack_permission = kOnMac && getppid() == 1;
  const auto on_change = [&](bool connected) {
    renewer.SetConnected(connected);
    if (!connected) return;
    status.Connected();
    may_lack_permission = false;
  };
  Link link(credentials, agent_state, on_change, [&](const std::string& failure) {
    status.Failed(failure);
    if (std::exchange(may_lack_permission, false)) LogInfo(kLocalNetworkFix);
  });
  ReportUploader uploader(spool, link);
  ArtifactCache artifacts(folder / "artifacts", link, cache_limits);
  const std::future<void> renewal = std::async(std::launch::async, [&] { renewer.Run(stop); });
  const absl::Cleanup end_renewal = [&] { shutdown.request_stop(); };

  for (const std::string& id : earlier_attempts) {
    if (stop.stop_requested()) break;
    if (const std::optional<v1::Report> report = spool.Read(id)) {
      uploader.Deliver(*report, /*wants_job=*/false, stop);
    }
    agent_state.Release(id);
  }

  const WorkerContext context = {.agent_state = agent_state,
                                 .uploader = uploader,
                                 .artifacts = artifacts,
                                 .site = server.site()};
  std::vector<std::future<void>> workers;
  const auto start_worker = [&](const Device& device) {
    workers.push_back(std::async(std::launch::async, [&, device] {
      // An agent must not look alive with a worker that has died.
      const absl::Cleanup end_all = [&] { shutdown.request_stop(); };
      Work(device, context, stop);
    }));
  };
  start_worker(host);
  while (const auto phone = dock ? dock->AwaitNewPhone(stop) : std::nullopt) start_worker(*phone);
  for (std::future<void>& worker : workers) worker.get();
  // Its trial sessions are closed before any hasty exit.
  dock.reset();

  LogInfo("stopped");
  // All that matters is on disk, so an enrolment or renewal that hangs is not waited for.
  if (!link.Close(kLinkCloseLimit) ||
      renewal.wait_for(kLinkCloseLimit) != std::future_status::ready) {
    std::_Exit(EXIT_SUCCESS);
  }
}

void RunIn(const fs::path& folder, const RunOptions& options, StartStatus& status) {
  std::stop_source shutdown = WatchForShutdown(options.until_stdin_closes);
  const File lock = LockDataFolder(folder);
  Identity identity(folder, JoinLab);
  Mailbox<std::string> revocations;
  const CredentialSource credentials = [&](bool refused) {
    if (!options.lab_folder) return identity.Load();
    try {
      return identity.ForLocalLab(*options.lab_folder, refused);
    } catch (const Error& error) {
      // No invite could be brought to this agent, so there is nothing to wait for.
      if (error.code() == ErrorCode::kFailedPrecondition) {
        revocations.Push(error.what());
        shutdown.request_stop();
      }
      throw;
    }
  };
  Renewer renewer(identity, [&] { return credentials(/*refused=*/false); }, RenewCertificate);
  try {
    Serve(folder, credentials, renewer, FindHost(folder, shutdown.get_token()),
          {.cap_bytes = options.cache_cap_bytes}, status, shutdown);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kCancelled) throw;
  }
  if (const std::optional<std::string> revocation = revocations.Pop(Clock::now())) {
    throw Error(ErrorCode::kFailedPrecondition, *revocation);
  }
}

}  // namespace

void RunCommand(const RunOptions& options) {
  const fs::path folder = OpenDataFolder(options);
  UseKeptProxies(folder);
  StartStatus status(folder);
  try {
    RunIn(folder, options, status);
  } catch (const std::exception& error) {
    status.Exited(error.what());
    throw;
  }
}

}  // namespace paddock::agent
