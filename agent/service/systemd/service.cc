#include "agent/service/service.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <utility>

#include "agent/base/read_files.h"
#include "agent/service/settings.h"
#include "agent/service/systemd/account.h"
#include "agent/service/systemd/unit.h"
#include "agent/service/tool.h"
#include "proto/base/files.h"
#include "proto/base/paths.h"
#include "proto/base/random_id.h"
#include "proto/base/text.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;

constexpr const char* kUnitName = "paddock-agent.service";
// It sorts before the override.conf of `systemctl edit`, which so has the last word.
constexpr const char* kDropIn = "paddock-agent.service.d/join.conf";

fs::path UserUnitFolder(const Environment& environment) {
  const auto config = environment.find("XDG_CONFIG_HOME");
  if (config != environment.end() && config->second.starts_with('/')) {
    return fs::path(config->second) / "systemd/user";
  }
  const auto home = environment.find("HOME");
  if (home == environment.end() || home->second.empty()) {
    throw Error(ErrorCode::kFailedPrecondition, "HOME is not set");
  }
  return fs::path(home->second) / ".config/systemd/user";
}

// Whoever sits at the computer may open its GPU, but only for as long as they do.
std::string GpuWarning(const fs::path& root) {
  for (const fs::path& node : ListFolder(root / "dev/dri", "renderD")) {
    struct stat status = {};
    if (stat(node.c_str(), &status) != 0 || (status.st_mode & S_IWOTH) != 0) continue;
    if (status.st_gid == getegid() || group_member(status.st_gid) != 0) continue;
    return fmt::format(
        "\nYou are not in the group of {}, so the service may lack that GPU while you are logged "
        "out. To join the group, run this and reboot:\n\n  sudo usermod -aG render \"$USER\"\n",
        Printable(node.string()));
  }
  return "";
}

class SystemdService final : public Service {
 public:
  explicit SystemdService(ServiceRequest request) : request_(std::move(request)) {
    unit_ = {.program = request_.program, .settings = ServiceSettings(request_.environment)};
    CheckSystemd();
    if (request_.system_wide) {
      PrepareSystemUnit();
    } else {
      PrepareUserUnit();
    }
    const fs::path trial = unit_folder_ / ("." + RandomId());
    WriteFileDurably(trial, UnitFileText(unit_));
    fs::remove(trial);
  }

  [[nodiscard]] fs::path data_folder() const override { return unit_.data_folder; }

  [[nodiscard]] ServiceProcess process() const override {
    if (!request_.system_wide) {
      return {.words = {unit_.program},
              .environment = WithUserSession(unit_.settings, request_.environment)};
    }
    const Environment session = {
        {"HOME", account_.home}, {"USER", unit_.account}, {"LOGNAME", unit_.account}};
    return {.words = {"/usr/bin/setpriv", fmt::format("--reuid={}", account_.user),
                      fmt::format("--regid={}", account_.group), "--init-groups", unit_.program},
            .environment = WithUserSession(unit_.settings, session)};
  }

  [[nodiscard]] ServiceHelp help() const override {
    return {
        .browser_fix =
            request_.system_wide
                ? fmt::format(
                      "on Debian, run `apt install chromium`. On Ubuntu, whose Chromium and "
                      "Firefox are snaps that can't run as the user {}, install the .deb "
                      "from https://www.google.com/chrome/, or join without sudo",
                      unit_.account)
                : "on Debian, run `sudo apt install chromium`, and on Ubuntu `sudo snap install "
                  "chromium`",
        .retry_limit = std::chrono::seconds(10)};
  }

  std::string Install() override {
    // A whole unit would hide the installed one, and so miss its upgrades.
    const bool installed = HasInstalledUnit();
    const fs::path file = unit_folder_ / (installed ? kDropIn : kUnitName);
    MakePublicFolder(file.parent_path());
    WriteFileDurably(file, installed ? DropInText(unit_) : UnitFileText(unit_));
    fs::permissions(file, static_cast<fs::perms>(0644));
    const bool has_moved = fs::remove(unit_folder_ / (installed ? kUnitName : kDropIn));
    Systemctl({"daemon-reload"});
    Systemctl({has_moved ? "reenable" : "enable", kUnitName});
    Systemctl({"restart", kUnitName});

    std::string text = fmt::format(
        "Started the service{}, with its data in {}. To follow it, run:\n\n"
        "  journalctl {}-f -u paddock-agent\n",
        request_.system_wide ? " as the user " + unit_.account : "",
        Printable(unit_.data_folder.string()), request_.system_wide ? "" : "--user ");
    if (unit_.program != request_.program) {
      text += fmt::format("\nThat user can't run {}, so the service runs a copy, {}.\n",
                          Printable(request_.program.string()), Printable(unit_.program.string()));
    }
    return request_.system_wide ? text : text + Linger() + GpuWarning(request_.root);
  }

 private:
  void Systemctl(std::vector<std::string> words) const {
    words.insert(words.begin(), {"systemctl", request_.system_wide ? "--system" : "--user"});
    RunTool(request_, words);
  }

  // Whether the program came with a unit, in a place where systemd looks.
  [[nodiscard]] bool HasInstalledUnit() const {
    const fs::path prefix = unit_.program.parent_path().parent_path();
    return request_.system_wide && unit_.program == request_.program &&
           (prefix == request_.root / "usr" || prefix == request_.root / "usr/local") &&
           fs::exists(prefix / "lib/systemd/system" / kUnitName);
  }

  void CheckSystemd() const {
    try {
      Systemctl({"show", "--property=Version"});
    } catch (const Error& error) {
      throw Error(
          error.code(),
          fmt::format(
              "systemd does not answer ({}); {}leave out --service, and have `paddock-agent "
              "run` started some other way",
              error.what(),
              request_.system_wide ? "" : "log in as this user directly, use sudo, or "));
    }
  }

  void PrepareUserUnit() {
    unit_folder_ = UserUnitFolder(request_.environment);
    unit_.data_folder = fs::weakly_canonical(fs::absolute(
        request_.data_folder ? *request_.data_folder : DefaultDataFolder("paddock-agent")));
    MakePrivateFolder(unit_folder_);
    MakePrivateFolder(unit_.data_folder);
  }

  // Root's browsers would have no sandbox.
  void PrepareSystemUnit() {
    const fs::path home = request_.root / "var/lib/paddock-agent";
    unit_folder_ = request_.root / "etc/systemd/system";
    unit_.data_folder = fs::weakly_canonical(fs::absolute(request_.data_folder.value_or(home)));
    if (!unit_.data_folder.has_filename()) unit_.data_folder = unit_.data_folder.parent_path();
    unit_.account = request_.account;
    unit_.groups = GpuGroups();
    account_ = FindOrAddAccount(request_, home);
    MakePublicFolder(unit_folder_);
    GiveDataFolder(unit_.data_folder, account_);
    if (MayAccess(account_, unit_.program, X_OK)) return;

    // Such as a program that was built in somebody's home folder.
    unit_.program = request_.root / "usr/local/libexec/paddock-agent";
    MakePublicFolder(unit_.program.parent_path());
    WriteFileDurably(unit_.program, ReadFile(request_.program));
    fs::permissions(unit_.program, static_cast<fs::perms>(0755));
  }

  // Returns a warning if it is refused.
  [[nodiscard]] std::string Linger() const {
    try {
      RunTool(request_, {"loginctl", "--no-ask-password", "enable-linger"});
      return "";
    } catch (const Error& error) {
      return fmt::format(
          "\nLingering was refused ({}), so the service runs only while you are logged in. To keep "
          "it running, and start it at boot, run:\n\n  sudo loginctl enable-linger \"$USER\"\n",
          Printable(error.what()));
    }
  }

  ServiceRequest request_;
  fs::path unit_folder_;
  SystemdUnit unit_;
  // Of a system unit.
  Account account_;
};

}  // namespace

std::unique_ptr<Service> PrepareService(const ServiceRequest& request) {
  return std::make_unique<SystemdService>(request);
}

std::string OwnConnectionFix() { return ""; }

}  // namespace paddock::agent
