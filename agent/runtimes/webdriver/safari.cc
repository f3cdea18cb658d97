#include "agent/runtimes/webdriver/safari.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <utility>

#include "agent/os/posix/tool.h"
#include "agent/runtimes/webdriver/driven_browser.h"
#include "agent/runtimes/webdriver/stuck_safari.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::seconds kVersionLimit{15};

class Safari final : public DrivenBrowser {
 public:
  Safari(fs::path driver, BrowserHost host)
      : driver_(std::move(driver)),
        host_(std::move(host)),
        unattended_(IsUnattended(host_.environment)) {}

  [[nodiscard]] std::string name() const override { return "safari"; }
  [[nodiscard]] std::string webgpu_fix() const override {
    return "update to macOS 26 or later, as even Safari 26 has none on an older system";
  }
  [[nodiscard]] bool needs_desktop() const override { return true; }

  // From "Included with Safari 26.1 (21622.2.11.11.9)". The build stays: it tells betas apart.
  std::string ReadVersion(const std::stop_token& stop) override {
    constexpr std::string_view kLead = "Included with Safari ";
    const ToolResult result = host_.tools().Run({driver_, "--version"}, kVersionLimit, stop);
    ThrowIfStopped(stop);
    const std::size_t lead = result.output.find(kLead);
    const std::string rest =
        lead == std::string::npos ? "" : result.output.substr(lead + kLead.size());
    std::string version(absl::StripAsciiWhitespace(rest.substr(0, rest.find('\n'))));
    if (version.empty()) {
      throw Error(ErrorCode::kFailedPrecondition,
                  fmt::format("`{} --version` names no version of Safari: it {}", driver_.string(),
                              result.Describe()));
    }
    is_preview_ = version.starts_with("Technology Preview");
    return version;
  }

 private:
  DriverSetup Prepare(const std::stop_token& /*stop*/) override {
    const std::string app = is_preview_ ? "Safari Technology Preview" : "Safari";
    // The system starts Safari, so the driver's environment never reaches a page.
    DriverSetup setup = {.supervisor = host_.supervisor,
                         .command = {.program = driver_, .environment = host_.environment},
                         .capabilities = {{"browserName", is_preview_ ? app : "safari"}},
                         .folder = host_.probe_folder};
    if (unattended_) {
      setup.end_stuck_browser = [app, tools = host_.tools()](const std::stop_token& stop) {
        return EndAutomatedSafari(app, tools, stop);
      };
    }
    return setup;
  }

  fs::path driver_;
  BrowserHost host_;
  bool unattended_;
  std::atomic<bool> is_preview_ = false;
};

}  // namespace

KnownBrowser KnownSafari() {
  return {.name = "safari",
          .setting = "PADDOCK_SAFARI",
          .programs = {"safaridriver"},
          .open = OpenDriven<Safari>};
}

}  // namespace paddock::agent
