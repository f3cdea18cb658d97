#include "proto/machine/host_load.h"

#include <algorithm>

namespace paddock {
namespace {

// Others hurt at once on a processor that the job wants, and on an idle one only through the
// clocks, caches and memory that they share.
constexpr double kShareOfUsedCpus = 0.025;
constexpr double kShareOfIdleCpus = 0.10;
constexpr double kBusyMemoryPressure = 0.10;
// Systems count in steps of 10 ms, which would decide a very short stretch.
constexpr double kLeastSeconds = 0.1;

}  // namespace

bool IsBusy(const v1::HostLoad& load) {
  if (load.seconds() <= 0) return false;
  const auto exceeds = [&](double seconds, double share) {
    return seconds > std::max(kLeastSeconds, share * load.seconds());
  };
  const double used = std::min<double>(load.own_cpu_seconds() / load.seconds(), load.cpus());
  const double bearable =
      kLeastBusyCpus + (kShareOfUsedCpus * used) + (kShareOfIdleCpus * (load.cpus() - used));
  return exceeds(load.other_cpu_seconds() + load.steal_seconds(), bearable) ||
         exceeds(load.memory_pressure_seconds(), kBusyMemoryPressure);
}

}  // namespace paddock
