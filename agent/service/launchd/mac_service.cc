#include "agent/service/launchd/mac_service.h"

#include <fmt/core.h>
#include <unistd.h>

#include <utility>

#include "agent/os/macos/launchd_plist.h"
#include "agent/service/settings.h"
#include "agent/service/tool.h"
#include "proto/base/files.h"
#include "proto/base/paths.h"
#include "proto/base/random_id.h"
#include "proto/base/text.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;

// Longer than the plist's ExitTimeOut.
constexpr std::chrono::minutes kUnloadLimit{1};
constexpr std::chrono::milliseconds kRetryDelay{250};

fs::path HomeFolder(const Environment& environment) {
  const auto home = environment.find("HOME");
  if (home == environment.end() || home->second.empty()) {
    throw Error(ErrorCode::kFailedPrecondition, "HOME is not set");
  }
  return fs::weakly_canonical(home->second);
}

// A service doesn't have the access that its user gave to Terminal.
std::string PrivacyWarning(const fs::path& home, const LaunchdJob& job) {
  for (const char* name : {"Desktop", "Documents", "Downloads"}) {
    const std::string folder = home / name / "";
    if (job.program.string().starts_with(folder) || job.data_folder.string().starts_with(folder)) {
      return fmt::format(
          "\nThe agent or its data is in {}, which macOS guards. Allow access when it asks, or "
          "move "
          "them elsewhere and repeat this command.\n",
          Printable(folder));
    }
  }
  return "";
}

class LaunchAgent final : public Service {
 public:
  explicit LaunchAgent(ServiceRequest request)
      : request_(std::move(request)), home_(HomeFolder(request_.environment)) {
    CheckDesktopSession();
    job_ = {.program = request_.program,
            .data_folder = fs::weakly_canonical(fs::absolute(
                request_.data_folder ? *request_.data_folder : DefaultDataFolder("paddock-agent"))),
            .log = home_ / "Library/Logs/paddock-agent.log",
            .settings = ServiceSettings(request_.environment)};
    const std::string text = PlistText(job_);
    for (const fs::path& folder :
         {plist_.parent_path(), job_.log.parent_path(), job_.data_folder}) {
      MakePrivateFolder(folder);
    }
    const fs::path trial = plist_.parent_path() / ("." + RandomId());
    WriteFileDurably(trial, text);
    fs::remove(trial);
  }

  [[nodiscard]] fs::path data_folder() const override { return job_.data_folder; }

  [[nodiscard]] ServiceProcess process() const override {
    return {.words = {job_.program},
            .environment = WithUserSession(job_.settings, request_.environment)};
  }

  [[nodiscard]] ServiceHelp help() const override {
    // Connections fail while macOS's question is open, and a person needs time to answer it.
    return {.browser_fix = "run `brew install --cask google-chrome`",
            .connection_fix = kLocalNetworkFix,
            .retry_limit = std::chrono::minutes(1)};
  }

  std::string Install() override {
    WriteFileDurably(plist_, PlistText(job_));
    fs::permissions(plist_, static_cast<fs::perms>(0644));
    RunTool(request_, {"launchctl", "enable", target_});
    // launchd reads a plist only when it loads the job, and unloads one in its own time.
    Clock::time_point deadline = Clock::now();
    if (Succeeds({"launchctl", "print", target_})) {
      Succeeds({"launchctl", "bootout", target_});
      deadline = Clock::now() + kUnloadLimit;
    }
    Load(deadline);

    return fmt::format(
        "Started the service, with its data in {}. To follow it, run:\n\n"
        "  tail -f {}\n\n"
        "It runs while you are logged in at this Mac. If macOS asks, on the Mac's screen, whether "
        "paddock-agent may use the local network, allow it.\n{}",
        Printable(job_.data_folder.string()), ShellQuoted(job_.log), PrivacyWarning(home_, job_));
  }

 private:
  bool Succeeds(const std::vector<std::string>& words) {
    try {
      RunTool(request_, words);
      return true;
    } catch (const Error&) {
      return false;
    }
  }

  void Load(Clock::time_point deadline) {
    const std::vector<std::string> bootstrap = {"launchctl", "bootstrap", domain_, plist_};
    for (; Clock::now() < deadline; SleepFor(kRetryDelay, {})) {
      if (Succeeds(bootstrap)) return;
    }
    RunTool(request_, bootstrap);
  }

  void CheckDesktopSession() const {
    if (request_.system_wide) {
      throw Error(ErrorCode::kFailedPrecondition,
                  "on a Mac, browsers need a user's desktop session; run this without sudo, as the "
                  "user who is logged in at the screen");
    }
    try {
      RunTool(request_, {"launchctl", "print", domain_});
    } catch (const Error& error) {
      throw Error(error.code(), fmt::format("this user has no desktop session ({}); log in at the "
                                            "Mac's screen, or through Screen Sharing",
                                            error.what()));
    }
  }

  ServiceRequest request_;
  fs::path home_;
  fs::path plist_ = home_ / "Library/LaunchAgents" / fmt::format("{}.plist", kLaunchdLabel);
  std::string domain_ = fmt::format("gui/{}", geteuid());
  std::string target_ = fmt::format("{}/{}", domain_, kLaunchdLabel);
  LaunchdJob job_;
};

}  // namespace

std::unique_ptr<Service> PrepareLaunchAgent(const ServiceRequest& request) {
  return std::make_unique<LaunchAgent>(request);
}

}  // namespace paddock::agent
