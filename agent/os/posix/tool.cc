#include "agent/os/posix/tool.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>
#include <unistd.h>

#include <sstream>

#include "agent/os/posix/environment.h"
#include "proto/base/paths.h"
#include "proto/base/text.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kOutputBytes = std::size_t{1} << 20;
constexpr ProcessExit kNotRun = {.by_signal = false, .number = 127};

bool IsProgram(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
}

}  // namespace

std::string ToolResult::Describe() const {
  const std::string text(absl::StripAsciiWhitespace(output));
  return fmt::format("{}{}{:.200}", exit ? exit->Describe() : "did not end in time",
                     text.empty() ? "" : ": ", Printable(text.substr(text.rfind('\n') + 1)));
}

ToolResult Tools::Run(const std::vector<std::string>& words, Clock::duration limit,
                      const std::stop_token& stop) const {
  const std::optional<fs::path> program = FindProgram(words.at(0), environment);
  if (!program) return {.exit = kNotRun, .output = fmt::format("{} is not installed", words[0])};
  const Command command = {.program = *program,
                           .arguments = {words.begin() + 1, words.end()},
                           .environment = environment,
                           .output_bytes = kOutputBytes};
  try {
    Mailbox<ProcessExit> exits;
    ProcessTree processes(supervisor, command, [&](ProcessExit exit) { exits.Push(exit); });
    const std::optional<ProcessExit> exit = exits.Pop(Clock::now() + limit, stop);
    processes.Kill();
    return {.exit = exit, .output = ValidUtf8(processes.output())};
  } catch (const Error& error) {
    return {.exit = kNotRun, .output = error.what()};
  }
}

Tools OwnTools() {
  // It names the running program even after an upgrade has replaced the file.
  return {.supervisor = fs::exists("/proc/self/exe") ? "/proc/self/exe" : ProgramPath(),
          .environment = CurrentEnvironment()};
}

std::optional<fs::path> FindProgram(const std::string& name, const Environment& environment) {
  if (name.find('/') != std::string::npos) {
    return IsProgram(name) ? std::optional(fs::absolute(name)) : std::nullopt;
  }
  const auto path = environment.find("PATH");
  std::istringstream folders(path == environment.end() ? "/usr/bin" : path->second);
  for (std::string folder; std::getline(folders, folder, ':');) {
    const fs::path program = fs::path(folder) / name;
    if (IsProgram(program)) return fs::absolute(program);
  }
  return std::nullopt;
}

}  // namespace paddock::agent
