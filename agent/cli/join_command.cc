#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/cli/browser_check.h"
#include "agent/cli/commands.h"
#include "agent/cli/pasted_invite.h"
#include "agent/connection/identity.h"
#include "agent/connection/refusal.h"
#include "agent/os/posix/acting_as.h"
#include "agent/os/posix/environment.h"
#include "agent/service/first_connection.h"
#include "agent/service/proxies.h"
#include "agent/service/service.h"
#include "proto/base/error.h"
#include "proto/base/files.h"
#include "proto/base/paths.h"
#include "proto/base/process.h"
#include "proto/base/text.h"
#include "proto/client/join.h"
#include "proto/wire/openssl.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;

bool IsMemberOf(const v1::Invite& invite, Identity& identity) {
  if (!identity.HasJoined()) return false;
  const v1::Credentials credentials = identity.Load();
  return !FaultOf(credentials) && credentials.address() == invite.address() &&
         PinOf(*CertificateFromPem(credentials.ca_certificate())) == invite.ca_pin();
}

// A service could not read what root wrote into its folder.
ActingAs OwnerOf(const fs::path& folder) {
  struct stat status = {};
  if (stat(folder.c_str(), &status) != 0) ThrowSystemError("examine " + folder.string());
  return {status.st_uid, status.st_gid};
}

// Returns what to tell the user.
std::string Enrol(const fs::path& folder, const v1::Invite& invite, const JoinOptions& options) {
  const ActingAs owner = OwnerOf(folder);
  Identity identity(folder, JoinLab);
  const std::string address = Printable(invite.address());
  if (options.if_needed && IsMemberOf(invite, identity)) {
    return fmt::format("This computer is in the lab at {} already.", address);
  }
  try {
    return fmt::format("Joined the lab at {}{}.", address,
                       identity.Join(invite)
                           ? " as a new device, with a new key, since the old one was revoked"
                           : "");
  } catch (const Error& error) {
    const bool is_repeat = options.as_service && error.code() == ErrorCode::kPermissionDenied &&
                           IsMemberOf(invite, identity);
    if (!is_repeat) throw;
    return fmt::format(
        "The invite is no longer good, so this computer keeps the certificate that it has from the "
        "lab at {}.",
        address);
  }
}

// Returns once the service has connected. That this command could is no proof that it can.
void StartService(Service& service) {
  const fs::path folder = service.data_folder();
  const ServiceHelp help = service.help();
  {
    const ActingAs owner = OwnerOf(folder);
    KeepProxies(folder, CurrentEnvironment());
  }
  const ConnectionWait wait = {.since = std::chrono::system_clock::now(),
                               .retry_limit = help.retry_limit};
  fmt::print("{}\nWaiting for it to connect.\n", service.Install());
  std::fflush(stdout);

  const ActingAs owner = OwnerOf(folder);
  const std::optional<StartFailure> failure = AwaitFirstConnection(folder, wait);
  if (!failure) return;
  std::string text = failure->error;
  if (failure->tried_to_connect) {
    text += fmt::format(". {}{}It keeps trying", help.connection_fix,
                        help.connection_fix.empty() ? "" : " ");
  }
  throw Error(ErrorCode::kUnavailable, text);
}

void JoinAsService(const JoinOptions& options, const v1::Invite& invite) {
  std::unique_ptr<Service> service;
  try {
    service = PrepareService({.program = ProgramPath(),
                              .data_folder = options.data_folder,
                              .environment = CurrentEnvironment(),
                              .system_wide = geteuid() == 0});
    CheckServiceBrowsers(*service);
  } catch (const std::exception& error) {
    throw Error(
        ErrorCode::kFailedPrecondition,
        fmt::format("can't install the service, so the invite is unused: {}", error.what()));
  }
  fmt::print("{}\n", Enrol(service->data_folder(), invite, options));
  std::fflush(stdout);
  try {
    StartService(*service);
  } catch (const std::exception& error) {
    throw Error(ErrorCode::kUnavailable,
                fmt::format("the service has not connected: {}. This computer stays in the lab. To "
                            "try again, repeat this command: the used invite will do",
                            error.what()));
  }
  fmt::print("The service is connected, and takes the lab's jobs.\n");
}

}  // namespace

void JoinCommand(const JoinOptions& options) {
  const v1::Invite invite = ReadPastedInvite(options.token);
  if (options.as_service) {
    JoinAsService(options, invite);
    return;
  }
  const fs::path folder =
      options.data_folder ? *options.data_folder : DefaultDataFolder("paddock-agent");
  MakePrivateFolder(folder);
  fmt::print("{} To take its jobs, run:\n\n  paddock-agent {}run\n", Enrol(folder, invite, options),
             options.data_folder ? fmt::format("--data {} ", ShellQuoted(folder)) : "");
}

}  // namespace paddock::agent
