#include "agent/cli/browser_check.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include "agent/base/log.h"
#include "agent/cli/providers.h"
#include "agent/os/posix/tool.h"
#include "agent/runner/probe_page.h"
#include "proto/base/files.h"
#include "proto/machine/machine_lock.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;

// Each browser may take a minute to open the page.
constexpr std::chrono::minutes kLimit{6};

bool OpensPage(Device& device, Browser& browser, const fs::path& scratch) {
  // A command that came over SSH can't stand for that session. And what such a browser lacks is
  // mended under a running agent.
  if (browser.needs_desktop()) {
    LogWarning(browser.name() +
               " is not tried; `paddock devices show` will say if it lacks anything");
    return true;
  }
  const v1::Report report = OpenProbePage(device, browser, /*stock=*/false, scratch, {});
  if (report.has_environment()) return true;
  const std::string log(absl::StripAsciiWhitespace(report.browser().log()));
  LogWarning(fmt::format("{} opens no page: {}{}{:.500}", browser.name(), report.ending_detail(),
                         log.empty() ? "" : "; it printed: ", log));
  if (const std::string advice = browser.advice(); !advice.empty()) LogWarning(advice);
  return false;
}

}  // namespace

BrowserCheck CheckOwnBrowsers(const fs::path& agent_folder) {
  // As a service starts. The asking user's folder may be closed to this one.
  fs::current_path("/");
  const fs::path scratch = agent_folder / "probe/check";
  MakePrivateFolder(scratch);
  const absl::Cleanup drop_scratch = [&] {
    std::error_code ignored;
    fs::remove_all(scratch, ignored);
  };
  bool has_other_work = false;
  for (const auto& provider :
       MakeProviders({.data_folder = agent_folder, .work_folder = scratch})) {
    if (provider->ExpectsDevices()) {
      has_other_work = true;
      continue;
    }
    for (const std::shared_ptr<Device>& device : provider->Find({})) {
      for (const std::shared_ptr<Browser>& browser : device->runtimes().browsers) {
        if (OpensPage(*device, *browser, scratch)) return BrowserCheck::kBrowserWorks;
      }
      if (!device->description().host_engines().empty()) has_other_work = true;
    }
  }
  return has_other_work ? BrowserCheck::kOnlyOtherWork : BrowserCheck::kNothing;
}

void CheckServiceBrowsers(const Service& service) {
  const MachineLock lock(
      MachineLockFolder(),
      [] { LogInfo("an agent is measuring this computer; waiting for its job to end"); }, {});
  const ServiceProcess process = service.process();
  std::vector<std::string> words = process.words;
  words.insert(words.end(), {kCheckBrowsersCommand, service.data_folder()});
  const ToolResult result =
      Tools{.supervisor = OwnTools().supervisor, .environment = process.environment}.Run(words,
                                                                                         kLimit);
  const auto found = [&](BrowserCheck check) {
    return result.exit && !result.exit->by_signal && result.exit->number == static_cast<int>(check);
  };
  fmt::print(stderr, "{}", result.output);
  if (found(BrowserCheck::kBrowserWorks)) return;
  const std::string lack = "no browser works for the service; " + service.help().browser_fix;
  if (found(BrowserCheck::kOnlyOtherWork)) {
    LogWarning(lack + ". Until you do, and repeat this command, it has only its phones or engines");
    return;
  }
  throw Error(ErrorCode::kFailedPrecondition,
              found(BrowserCheck::kNothing) ? lack : "a trial of its agent " + result.Describe());
}

}  // namespace paddock::agent
