#include "agent/os/linux/load.h"

#include <absl/strings/str_split.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <sstream>
#include <string>
#include <vector>

#include "agent/base/parse_text.h"
#include "agent/base/read_files.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;

double TicksAsSeconds(std::int64_t ticks) {
  return static_cast<double>(ticks) / static_cast<double>(sysconf(_SC_CLK_TCK));
}

std::optional<ProcessTime> ParseProcess(const std::string& stat) {
  // Counted from the field after the name, which may itself hold anything.
  constexpr int kParent = 1;
  constexpr int kFlags = 6;
  constexpr int kFirstTime = 11;
  constexpr int kLastTime = 14;
  constexpr std::int64_t kKernelThread = 0x00200000;
  const std::vector<absl::string_view> fields =
      absl::StrSplit(absl::string_view(stat).substr(stat.rfind(')') + 1), ' ', absl::SkipEmpty());
  if (fields.size() <= kLastTime) return std::nullopt;
  const auto number = [&](int field) {
    return ParseNumber(std::string(fields[field])).value_or(0);
  };
  std::int64_t ticks = 0;
  for (int field = kFirstTime; field <= kLastTime; ++field) ticks += number(field);
  return ProcessTime{.parent = static_cast<pid_t>(number(kParent)),
                     .seconds = TicksAsSeconds(ticks),
                     .helps = (number(kFlags) & kKernelThread) != 0};
}

// From a list such as "0-3,8".
std::set<std::int64_t> AllowedCpus(const fs::path& root) {
  const std::string list = ValueOf(ReadText(root / "proc/self/status"), "Cpus_allowed_list");
  std::set<std::int64_t> cpus;
  for (const absl::string_view range : absl::StrSplit(list, ',', absl::SkipEmpty())) {
    const std::pair<std::string, std::string> ends = absl::StrSplit(range, '-');
    const std::int64_t first = ParseNumber(ends.first).value_or(0);
    const std::int64_t last = ParseNumber(ends.second).value_or(first);
    for (std::int64_t cpu = first; cpu <= last; ++cpu) cpus.insert(cpu);
  }
  return cpus;
}

struct CpuTicks {
  std::int64_t all = 0;
  std::int64_t busy = 0;
  std::int64_t stolen = 0;
};

// Of the processors that the job may run on. A container is shown all of its host's.
std::map<std::int64_t, CpuTicks> ReadCpus(const fs::path& root) {
  std::map<std::int64_t, CpuTicks> cpus;
  std::istringstream lines(ReadText(root / "proc/stat"));
  for (std::string line; std::getline(lines, line) && line.starts_with("cpu");) {
    std::istringstream words(line);
    std::string name;
    std::array<std::int64_t, 8> ticks{};
    words >> name;
    for (std::int64_t& count : ticks) words >> count;
    const auto [user, nice, system, idle, waiting, interrupts, soft_interrupts, stolen] = ticks;
    const std::optional<std::int64_t> cpu = ParseNumber(name.substr(3));
    if (!cpu || !words) continue;
    // Interrupts are nobody's, and a GPU's are many.
    const std::int64_t busy = user + nice + system;
    cpus[*cpu] = {.all = busy + idle + waiting + interrupts + soft_interrupts + stolen,
                  .busy = busy,
                  .stolen = stolen};
  }
  // LXC shows only the allowed ones, and numbers them anew.
  if (const auto allowed = AllowedCpus(root); !allowed.empty() && allowed.size() < cpus.size()) {
    std::erase_if(cpus, [&](const auto& cpu) { return !allowed.contains(cpu.first); });
  }
  return cpus;
}

}  // namespace

ProcessTimes ReadProcessTimes(const fs::path& root) {
  std::set<pid_t, std::greater<>> ids;
  for (const fs::path& folder : ListFolder(root / "proc")) {
    if (const auto id = ParseNumber(folder.filename().string()))
      ids.insert(static_cast<pid_t>(*id));
  }
  ProcessTimes processes;
  for (const pid_t id : ids) {
    if (const auto process = ParseProcess(ReadText(root / "proc" / std::to_string(id) / "stat"))) {
      processes[id] = *process;
    }
  }
  return processes;
}

pid_t OwnProcessId(const fs::path& root) {
  std::error_code ignored;
  return static_cast<pid_t>(
      ParseNumber(fs::read_symlink(root / "proc/self", ignored).string()).value_or(0));
}

std::optional<std::chrono::microseconds> ReadMemoryStalls(const fs::path& root) {
  constexpr std::string_view kKey = "total=";
  const std::string pressure = ReadText(root / "proc/pressure/memory");
  const std::size_t key = pressure.find(kKey);
  std::int64_t stalled_us = 0;
  if (key == std::string::npos ||
      !(std::istringstream(pressure.substr(key + kKey.size())) >> stalled_us)) {
    return std::nullopt;
  }
  return std::chrono::microseconds(stalled_us);
}

LoadReading ReadLinuxLoad(const fs::path& root) {
  LoadReading reading = {.agent = OwnProcessId(root), .source = "/proc/stat and /proc/PID/stat"};
  for (const auto& [cpu, ticks] : ReadCpus(root)) {
    ++reading.cpus;
    reading.counted_seconds += TicksAsSeconds(ticks.all);
    reading.busy_seconds += TicksAsSeconds(ticks.busy);
    reading.steal_seconds = reading.steal_seconds.value_or(0) + TicksAsSeconds(ticks.stolen);
  }
  // gVisor counts nothing, and is slow to list its processes.
  if (reading.counted_seconds > 0) {
    reading.processes = ReadProcessTimes(root);
  } else {
    reading.source = "/proc/stat counts nothing";
  }
  if (const auto stalls = ReadMemoryStalls(root)) {
    reading.memory_pressure_seconds = Seconds(*stalls);
    reading.source += "; /proc/pressure/memory";
  }
  return reading;
}

}  // namespace paddock::agent
