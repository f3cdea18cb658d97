#include "agent/runtimes/webdriver/stuck_safari.h"

#include <absl/strings/match.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <map>
#include <sstream>

#include "agent/base/log.h"
#include "agent/base/parse_text.h"
#include "agent/os/macos/launchd_plist.h"
#include "agent/os/macos/tools.h"

namespace paddock::agent {
namespace {

constexpr std::chrono::minutes kLeftAlone{5};

// Whether the keyboard and mouse are known to have been still for long.
bool NobodyIsThere(const Tools& tools, const std::stop_token& stop) {
  std::istringstream words(
      tools.Run({"ioreg", "-r", "-c", "IOHIDSystem", "-d", "1"}, kMacToolLimit, stop).output);
  bool known = false;
  for (std::string word, equals; words >> word;) {
    if (word != "\"HIDIdleTime\"" || !(words >> equals >> word)) continue;
    if (std::chrono::nanoseconds(ParseNumber(word).value_or(0)) < kLeftAlone) return false;
    known = true;
  }
  return known;
}

// Such as "/…/Safari.app/Contents/MacOS/Safari -ApplePersistenceIgnoreStateQuietly YES
// --automation".
bool IsAutomated(const std::string& app, const std::string& command) {
  const std::string program = command.substr(0, command.find(" -"));
  // Another program may have Safari's path among its arguments.
  return program.starts_with('/') && !absl::StrContains(program, " /") &&
         program.ends_with(fmt::format("/{0}.app/Contents/MacOS/{0}", app)) &&
         absl::StrContains(command + " ", " --automation ");
}

struct Listed {
  pid_t parent = 0;
  std::string command;
};

std::map<pid_t, Listed> ListProcesses(const Tools& tools, const std::stop_token& stop) {
  std::istringstream lines(
      tools.Run({"ps", "-xww", "-o", "pid=", "-o", "ppid=", "-o", "command="}, kMacToolLimit, stop)
          .output);
  std::map<pid_t, Listed> processes;
  for (std::string line; std::getline(lines, line);) {
    std::istringstream fields(line);
    pid_t id = 0;
    Listed process;
    if (std::getline(fields >> id >> process.parent >> std::ws, process.command) && id > 1) {
      processes[id] = process;
    }
  }
  return processes;
}

// As in somebody's own tests that run overnight. Ours are our supervisors' children, and one that
// was left behind is launchd's.
bool AnotherProgramDrivesSafari(const std::map<pid_t, Listed>& processes) {
  return std::ranges::any_of(processes, [&](const auto& entry) {
    const Listed& process = entry.second;
    const auto parent = processes.find(process.parent);
    return process.command.substr(0, process.command.find(" -")).ends_with("safaridriver") &&
           parent != processes.end() && process.parent != getpid() &&
           parent->second.parent != getpid();
  });
}

}  // namespace

bool IsUnattended(const Environment& environment) {
  const auto value_of = [&](const char* name) {
    const auto found = environment.find(name);
    return found == environment.end() ? "" : found->second;
  };
  const std::string setting = value_of("PADDOCK_UNATTENDED");
  // launchd gives each of its jobs its label.
  if (setting.empty()) return value_of("XPC_SERVICE_NAME") == kLaunchdLabel;
  if (setting == "1" || setting == "0") return setting == "1";
  throw Error(ErrorCode::kInvalidArgument,
              fmt::format("PADDOCK_UNATTENDED is \"{}\", and must be 1 or 0", setting));
}

bool EndAutomatedSafari(const std::string& app, const Tools& tools, const std::stop_token& stop) {
  Tools mac = tools;
  AddMacTools(mac.environment["PATH"]);
  if (!NobodyIsThere(mac, stop)) return false;
  const std::map<pid_t, Listed> processes = ListProcesses(mac, stop);
  if (AnotherProgramDrivesSafari(processes)) return false;
  bool ended = false;
  for (const auto& [id, process] : processes) {
    if (!IsAutomated(app, process.command) || kill(id, SIGKILL) != 0) continue;
    LogWarning(fmt::format("ended {} (process {}), which an earlier session left behind", app, id));
    ended = true;
  }
  return ended;
}

}  // namespace paddock::agent
