#include "agent/runtimes/local_browser.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/core.h>

#include <algorithm>
#include <sstream>
#include <utility>

#include "agent/base/log.h"
#include "agent/base/read_files.h"
#include "agent/os/posix/environment.h"
#include "agent/runtimes/named_browsers.h"
#include "proto/base/files.h"
#include "proto/base/process.h"
#include "proto/base/text.h"
#include "proto/wire/digest.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::seconds kQuitLimit{10};

class LocalInstance final : public RunningBrowser {
 public:
  LocalInstance(const fs::path& supervisor, Command command, const Launch& launch,
                std::optional<int> quit_signal)
      : command_(std::move(command)),
        quit_signal_(quit_signal),
        processes_(supervisor, CommandToOpen(launch.url),
                   [on_exit = launch.on_exit](ProcessExit exit) { on_exit(exit.Describe()); }) {}

  bool Quit(const std::stop_token& stop) override {
    ending_it_ = true;
    if (quit_signal_) processes_.Signal(*quit_signal_);
    if (!processes_.WaitUntilGone(kQuitLimit, stop)) {
      if (!stop.stop_requested()) LogWarning("the browser does not quit, so it is killed");
      return false;
    }
    // A script around the browser dies of the signal itself.
    const std::optional<ProcessExit> exit = processes_.exit();
    if (exit && exit->number == (exit->by_signal ? quit_signal_ : 0)) return true;
    own_exit_ = exit;
    return false;
  }

  void Kill() override {
    if (!std::exchange(ending_it_, true)) own_exit_ = processes_.exit();
    processes_.Kill();
  }

  void Record(v1::BrowserRecord& record) const override {
    record.add_arguments(ValidUtf8(command_.program.string()));
    for (const std::string& argument : command_.arguments) {
      record.add_arguments(ValidUtf8(argument));
    }
    record.set_log(processes_.output());
    if (!own_exit_) return;
    if (own_exit_->by_signal) {
      record.set_exit_signal(own_exit_->number);
    } else {
      record.set_exit_code(own_exit_->number);
    }
  }

 private:
  [[nodiscard]] Command CommandToOpen(std::string url) const {
    if (!quit_signal_) url.insert(std::min(url.find('#'), url.size()), "?close");
    Command command = command_;
    command.arguments.push_back(std::move(url));
    return command;
  }

  Command command_;
  std::optional<int> quit_signal_;
  ProcessTree processes_;
  bool ending_it_ = false;
  std::optional<ProcessExit> own_exit_;
};

// A snap is started by a link to the program `snap`, or by a script that calls such a link.
std::string SnapName(const fs::path& program) {
  std::error_code ignored;
  if (fs::canonical(program, ignored).filename() == "snap") {
    const fs::path link = fs::read_symlink(program, ignored);
    return link.filename() == "snap" ? program.stem() : link.stem();
  }
  constexpr std::string_view kFolder = "/snap/bin/";
  const std::string script = ReadText(program);
  const std::size_t call = script.find(kFolder);
  if (!script.starts_with("#!") || call == std::string::npos) return "";
  const std::string rest = script.substr(call + kFolder.size());
  return rest.substr(0, rest.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-"));
}

// Finds "153.9.0esr" in "Mozilla Firefox 153.9.0esr", among warnings that also hold numbers.
std::string FindVersion(const std::string& output, std::string_view product) {
  std::istringstream lines(output);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    bool named = false;
    for (std::string word; words >> word;) {
      if (named && absl::ascii_isdigit(word[0]) && word.find('.') != std::string::npos) return word;
      if (!absl::ascii_isalpha(word[0]) || word.ends_with(':')) break;
      named = named || word.starts_with(product);
    }
  }
  return "";
}

std::string LastLine(const std::string& output) {
  const std::string text(absl::StripAsciiWhitespace(output));
  return text.empty() ? "nothing" : fmt::format("\"{:.200}\"", text.substr(text.rfind('\n') + 1));
}

}  // namespace

LocalBrowser::LocalBrowser(std::string name, const Flavour& flavour, fs::path program,
                           BrowserHost host, std::vector<std::string> flags)
    : name_(std::move(name)),
      flavour_(flavour),
      program_(std::move(program)),
      host_(std::move(host)),
      flags_(std::move(flags)),
      snap_(SnapName(program_)),
      app_(MacApp::Of(program_, host_.tools())) {
  if (app_ && !absl::StrContains(absl::AsciiStrToLower(app_->program_name()),
                                 absl::AsciiStrToLower(std::string(flavour_.product)))) {
    throw Error(ErrorCode::kFailedPrecondition,
                fmt::format("{} is not {}", program_.string(), name_));
  }
}

Command LocalBrowser::BareCommand(const fs::path& caches) const {
  const bool keeps_home = host_.keeps_home || !snap_.empty();
  return {.program = program_,
          .environment = BrowserEnvironment(host_.environment, caches, keeps_home)};
}

ToolResult LocalBrowser::AskVersion(const std::stop_token& stop) const {
  const Tools tools = {.supervisor = host_.supervisor,
                       .environment = BareCommand(host_.probe_folder).environment};
  ToolResult result = tools.Run({program_, "--version"}, host_.version_limit, stop);
  ThrowIfStopped(stop);
  return result;
}

std::string LocalBrowser::ReadVersion(const std::stop_token& stop) {
  if (app_) return version_ = app_->ReadVersion(stop);
  const auto [exit, output] = AskVersion(stop);
  version_ = FindVersion(output, flavour_.product);
  if (!version_.empty()) return version_;
  throw Error(
      ErrorCode::kFailedPrecondition,
      fmt::format("`{} --version` names no version of {}: it printed {} and {}", program_.string(),
                  name_, LastLine(output),
                  exit ? exit->Describe()
                       : fmt::format("did not end in {:g} s", Seconds(host_.version_limit))));
}

void LocalBrowser::Recheck(const std::stop_token& stop) {
  if (!app_) return;
  const std::string quarantine = app_->ReadQuarantine(stop);
  std::unique_lock lock(mutex_);
  if (quarantine == quarantine_) return;
  lock.unlock();
  // Gatekeeper may be off, which only a start shows. Each start puts its question on the screen.
  const bool held = !quarantine.empty() && !AskVersion(stop).succeeded();
  lock.lock();
  quarantine_ = quarantine;
  held_ = held;
}

std::string LocalBrowser::advice() const {
  const std::scoped_lock lock(mutex_);
  return held_ && app_ ? app_->GatekeeperAdvice() : "";
}

void LocalBrowser::RequireStartable(const std::stop_token& stop) {
  // An upgrade may have brought it back into quarantine.
  Recheck(stop);
  if (const std::string fix = advice(); !fix.empty()) {
    throw Error(ErrorCode::kFailedPrecondition, fix);
  }
}

std::optional<fs::path> LocalBrowser::CacheRoot(const fs::path& usual) const {
  const auto home = host_.environment.find("HOME");
  if (snap_.empty() || home == host_.environment.end()) return usual;
  // A snap can open neither the home's hidden folders nor most places outside it.
  return fs::path(home->second) / "snap" / snap_ / "common/paddock" /
         Sha256Hex(usual.string()).substr(0, 16);
}

std::unique_ptr<RunningBrowser> LocalBrowser::Start(const Launch& launch) {
  RequireStartable(launch.stop);
  Command command = BareCommand(launch.caches);
  const fs::path profile = launch.caches / "profile";
  MakePrivateFolder(profile);
  const GpuSetup gpu = {.hardware = host_.hardware,
                        .stock = launch.stock,
                        .browser_version = version_,
                        .nvidia_driver_version = host_.nvidia_driver_version};
  flavour_.prepare(profile, gpu, command);
  AddOwnFlags(flags_, command.arguments);
  return std::make_unique<LocalInstance>(host_.supervisor, std::move(command), launch,
                                         flavour_.quit_signal);
}

}  // namespace paddock::agent
