#include "agent/runtimes/webdriver/webkit.h"

#include <fmt/core.h>

#include <sstream>
#include <utility>
#include <vector>

#include "agent/base/parse_text.h"
#include "agent/base/read_files.h"
#include "agent/os/posix/environment.h"
#include "agent/os/posix/tool.h"
#include "agent/runtimes/webdriver/driven_browser.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::seconds kStartLimit{30};
constexpr std::chrono::milliseconds kDisplayRetryDelay{20};

// Beside the driver, as in a build of WebKit, or else where distributions keep it.
fs::path FindMiniBrowser(const fs::path& driver) {
  std::vector<fs::path> folders = {driver.parent_path()};
  std::vector<fs::path> parents = ListFolder("/usr/lib");
  parents.insert(parents.begin(), {"/usr/libexec", "/usr/lib"});
  for (const char* name : {"webkit2gtk-4.1", "webkitgtk-6.0", "webkit2gtk-4.0"}) {
    for (const fs::path& parent : parents) folders.push_back(parent / name);
  }
  for (const fs::path& folder : folders) {
    if (const auto program = FindProgram(folder / "MiniBrowser", {})) return *program;
  }
  throw Error(
      ErrorCode::kFailedPrecondition,
      fmt::format("{} has no MiniBrowser to drive; install webkit2gtk-driver", driver.string()));
}

// Xvfb prints its display's number, on a line of its own, once it is ready.
std::optional<std::int64_t> DisplayNumberIn(const std::string& output) {
  std::istringstream lines(output);
  for (std::string line; std::getline(lines, line) && !lines.eof();) {
    if (const std::optional<std::int64_t> number = ParseNumber(line)) return number;
  }
  return std::nullopt;
}

class WebKit final : public DrivenBrowser {
 public:
  WebKit(fs::path driver, BrowserHost host)
      : driver_(std::move(driver)), browser_(FindMiniBrowser(driver_)), host_(std::move(host)) {}

  [[nodiscard]] std::string name() const override { return "webkit"; }

  std::string ReadVersion(const std::stop_token& stop) override {
    // Even for this, it needs a display.
    const DriverSetup setup = Prepare(stop);
    const ToolResult result =
        Tools{.supervisor = host_.supervisor, .environment = setup.command.environment}.Run(
            {browser_, "--version"}, kStartLimit, stop);
    ThrowIfStopped(stop);
    std::istringstream words(result.output);
    for (std::string word; words >> word;) {
      if (word == "WebKitGTK" && words >> word) return word;
    }
    throw Error(ErrorCode::kFailedPrecondition,
                fmt::format("`{} --version` names no version of WebKit: it {}", browser_.string(),
                            result.Describe()));
  }

 private:
  DriverSetup Prepare(const std::stop_token& stop) override {
    const fs::path folder = host_.probe_folder / "webkit";
    DriverSetup setup = {.supervisor = host_.supervisor,
                         .command = {.program = driver_,
                                     .environment = BrowserEnvironment(host_.environment, folder,
                                                                       /*keeps_home=*/false)},
                         .capabilities = {{"webkitgtk:browserOptions",
                                           {{"binary", browser_.string()},
                                            {"args", nlohmann::json::array({"--automation"})}}}},
                         .folder = folder};
    StartDisplay(setup, stop);
    return setup;
  }

  static void StartDisplay(DriverSetup& setup, const std::stop_token& stop) {
    Environment& environment = setup.command.environment;
    const std::optional<fs::path> xvfb = FindProgram("Xvfb", environment);
    if (!xvfb) {
      throw Error(ErrorCode::kFailedPrecondition, "webkit needs a virtual display; install xvfb");
    }
    // With only its abstract socket, it leaves no file behind when it is killed.
    setup.display = std::make_shared<ProcessTree>(
        setup.supervisor,
        Command{.program = *xvfb,
                .arguments = {"-displayfd", "1", "-nolisten", "tcp", "-nolisten", "unix"},
                .environment = environment});
    const Clock::time_point deadline = Clock::now() + kStartLimit;
    while (Clock::now() < deadline && !setup.display->exit()) {
      if (const auto number = DisplayNumberIn(setup.display->output())) {
        environment["DISPLAY"] = fmt::format(":{}", *number);
        return;
      }
      SleepFor(kDisplayRetryDelay, stop);
      ThrowIfStopped(stop);
    }
    const ToolResult result = {.exit = setup.display->exit(), .output = setup.display->output()};
    throw Error(ErrorCode::kFailedPrecondition, "Xvfb gave no display: it " + result.Describe());
  }

  fs::path driver_;
  fs::path browser_;
  BrowserHost host_;
};

}  // namespace

KnownBrowser KnownWebKit() {
  return {.name = "webkit",
          .setting = "PADDOCK_WEBKIT",
          .programs = {"WebKitWebDriver"},
          .open = OpenDriven<WebKit>};
}

}  // namespace paddock::agent
