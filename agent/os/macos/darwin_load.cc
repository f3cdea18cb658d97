#include <libproc.h>
#include <mach/mach.h>
#include <mach/mach_time.h>
#include <sys/resource.h>
#include <sys/sysctl.h>
#include <unistd.h>

#include <algorithm>
#include <functional>
#include <vector>

#include "agent/os/macos/load.h"
#include "agent/os/macos/process_table.h"

namespace paddock::agent {
namespace {

void ReadProcessors(LoadReading& reading) {
  static const host_t kHost = mach_host_self();
  host_cpu_load_info_data_t info = {};
  mach_msg_type_number_t count = HOST_CPU_LOAD_INFO_COUNT;
  if (host_statistics(kHost, HOST_CPU_LOAD_INFO, reinterpret_cast<host_info_t>(&info), &count) !=
      KERN_SUCCESS) {
    return;
  }
  const auto seconds = [&](int state) {
    return static_cast<double>(info.cpu_ticks[state]) / static_cast<double>(sysconf(_SC_CLK_TCK));
  };
  reading.busy_seconds = seconds(CPU_STATE_USER) + seconds(CPU_STATE_NICE);
  reading.counted_seconds =
      reading.busy_seconds + seconds(CPU_STATE_SYSTEM) + seconds(CPU_STATE_IDLE);
}

void ReadProcesses(LoadReading& reading) {
  // With this argument, it also finds a process that has ended and is not yet waited for.
  constexpr std::uint64_t kEndedToo = 1;
  mach_timebase_info_data_t timebase = {};
  mach_timebase_info(&timebase);
  const double seconds_per_tick = 1e-9 * timebase.numer / timebase.denom;

  std::vector<pid_t> ids = OwnUsersProcessIds();
  std::ranges::sort(ids, std::greater());
  std::map<pid_t, std::string> names;
  for (const pid_t id : ids) {
    proc_bsdinfo info = {};
    rusage_info_v2 usage = {};
    if (id <= 0 ||
        proc_pidinfo(id, PROC_PIDTBSDINFO, kEndedToo, &info, sizeof info) != sizeof info ||
        proc_pid_rusage(id, RUSAGE_INFO_V2, reinterpret_cast<rusage_info_t*>(&usage)) != 0) {
      continue;
    }
    const auto ticks = static_cast<double>(usage.ri_user_time + usage.ri_child_user_time);
    reading.processes[id] = {.parent = static_cast<pid_t>(info.pbi_ppid),
                             .seconds = ticks * seconds_per_tick};
    names[id] = info.pbi_name;
  }
  MarkMacHelpers(names, reading);
}

}  // namespace

std::optional<bool> IsMacShortOfMemory() {
  constexpr int kNormal = 1;
  int level = kNormal;
  std::size_t size = sizeof level;
  if (sysctlbyname("kern.memorystatus_vm_pressure_level", &level, &size, nullptr, 0) != 0) {
    return std::nullopt;
  }
  return level > kNormal;
}

LoadReading ReadMacLoad() {
  LoadReading reading = {
      .cpus = static_cast<std::uint32_t>(sysconf(_SC_NPROCESSORS_ONLN)),
      .short_of_memory = IsMacShortOfMemory(),
      .agent = getpid(),
      .source = "user time from host_statistics and proc_pid_rusage; the memory pressure level"};
  ReadProcessors(reading);
  ReadProcesses(reading);
  return reading;
}

}  // namespace paddock::agent
