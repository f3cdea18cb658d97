// The measured GPU, while the job's own processes have it open too.

#include <fmt/core.h>

#include <algorithm>

#include "agent/base/read_files.h"
#include "agent/devices/linux/measured_gpu.h"
#include "agent/devices/linux/readers.h"
#include "agent/os/linux/load.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;

bool HasNvidiaOpen(const fs::path& root, pid_t id) {
  return std::ranges::any_of(
      ListFolder(root / "proc" / std::to_string(id) / "fd"), [](const fs::path& descriptor) {
        std::error_code ignored;
        return fs::read_symlink(descriptor, ignored).string().starts_with("/dev/nvidia");
      });
}

std::ptrdiff_t CountOwn(const fs::path& root, const GpuUsers& users) {
  const pid_t agent = OwnProcessId(root);
  std::set<pid_t> job = FamilyOf(agent, ReadProcessTimes(root));
  job.erase(agent);
  const auto named = std::ranges::count_if(job, [&](pid_t id) { return users.contains(id); });
  if (named > 0) return named;
  // In a container the ids may be the host's, so the job's can only be counted. A sandbox may hide
  // the files of the one that it surely has.
  const auto holders =
      std::ranges::count_if(job, [&](pid_t id) { return HasNvidiaOpen(root, id); });
  return std::max<std::ptrdiff_t>(holders, 1);
}

std::optional<v1::Gauge> CountOthers(const fs::path& root, MeasuredGpu& gpu) {
  const std::optional<GpuUsers> users = gpu.ListUsers();
  if (!users) return std::nullopt;
  const std::ptrdiff_t listed = std::ssize(*users);
  const std::ptrdiff_t own = listed <= 1 ? listed : std::min(listed, CountOwn(root, *users));
  // One of the job's may have ended before it was looked for.
  if (listed > own && !std::ranges::includes(gpu.ListUsers().value_or(GpuUsers()), *users)) {
    return std::nullopt;
  }
  return MakeGauge(listed - own, fmt::format("NVML's compute and graphics processes: {}, less {} "
                                             "of the job's",
                                             listed, own));
}

}  // namespace

v1::HardwareState SampleGpu(const fs::path& root) {
  const std::shared_ptr<MeasuredGpu> gpu = MeasuredGpu::Of(root);
  v1::HardwareState state;
  if (const auto throttle = gpu->ReadThrottle()) *state.mutable_gpu_throttle() = *throttle;
  if (const auto others = CountOthers(root, *gpu)) *state.mutable_other_gpu_processes() = *others;
  return state;
}

}  // namespace paddock::agent
