// The supervisor as a Mac has it: it adopts no orphans. /proc stands in for Apple's process table.
#include <sys/stat.h>

#include <sstream>
#include <string>

#include "agent/base/parse_text.h"
#include "agent/base/read_files.h"
#include "agent/os/macos/process_table.h"
#include "agent/os/posix/supervisor.h"
#include "agent/runtimes/webdriver/session_note.h"

namespace paddock::agent {
namespace {

std::uint64_t PipeOf(const std::filesystem::path& descriptor) {
  struct stat status = {};
  return stat(descriptor.c_str(), &status) == 0 && S_ISFIFO(status.st_mode) ? status.st_ino : 0;
}

}  // namespace

std::vector<ProcessFacts> ListProcesses() {
  constexpr int kFieldsFromSessionToStartTime = 15;
  std::vector<ProcessFacts> processes;
  for (const std::filesystem::path& folder : ListFolder("/proc")) {
    const auto id = ParseNumber(folder.filename().string());
    if (!id) continue;
    ProcessFacts process = {.id = static_cast<pid_t>(*id),
                            .output_pipes = {PipeOf(folder / "fd/1"), PipeOf(folder / "fd/2")}};
    const std::string line = ReadText(folder / "stat");
    std::istringstream fields(line.substr(line.rfind(')') + 1));
    std::string state;
    std::string skipped;
    fields >> state >> process.parent >> skipped >> process.session;
    for (int i = 0; i < kFieldsFromSessionToStartTime; ++i) fields >> skipped;
    if (fields >> process.start_time && state != "Z") processes.push_back(process);
  }
  return processes;
}

}  // namespace paddock::agent

int main(int /*argc*/, char** argv) {
  try {
    return paddock::agent::Supervise(argv + 2, paddock::agent::CloseNotedSession);
  } catch (...) {
    return EXIT_FAILURE;
  }
}
