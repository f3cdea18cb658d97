#include <libproc.h>
#include <sys/proc.h>
#include <unistd.h>

#include "agent/os/macos/process_table.h"

namespace paddock::agent {
namespace {

std::uint64_t PipeOf(pid_t process, int descriptor) {
  pipe_fdinfo info = {};
  const int bytes = proc_pidfdinfo(process, descriptor, PROC_PIDFDPIPEINFO, &info, sizeof info);
  return bytes == sizeof info ? info.pipeinfo.pipe_handle : 0;
}

}  // namespace

std::vector<pid_t> OwnUsersProcessIds() {
  for (std::vector<pid_t> ids(1024);; ids.resize(2 * ids.size())) {
    const auto room = static_cast<int>(ids.size() * sizeof(pid_t));
    if (proc_listpids(PROC_UID_ONLY, geteuid(), ids.data(), room) < room) return ids;
  }
}

std::vector<ProcessFacts> ListProcesses() {
  std::vector<ProcessFacts> processes;
  for (const pid_t id : OwnUsersProcessIds()) {
    proc_bsdinfo info = {};
    if (id <= 0 || proc_pidinfo(id, PROC_PIDTBSDINFO, 0, &info, sizeof info) != sizeof info ||
        info.pbi_status == SZOMB) {
      continue;
    }
    processes.push_back({.id = id,
                         .parent = static_cast<pid_t>(info.pbi_ppid),
                         .session = getsid(id),
                         .start_time = (info.pbi_start_tvsec * 1'000'000) + info.pbi_start_tvusec,
                         .output_pipes = {PipeOf(id, STDOUT_FILENO), PipeOf(id, STDERR_FILENO)}});
  }
  return processes;
}

}  // namespace paddock::agent
