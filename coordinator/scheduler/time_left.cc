#include "coordinator/scheduler/time_left.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "coordinator/campaign/strategies/placement.h"

namespace paddock {

QueueProgress ProgressOf(const v1::Campaign& campaign, const DeviceQueue& queue) {
  QueueProgress progress;
  // An arm's last job is the best guide to its next. Before that, the others' jobs scale the guess.
  std::map<std::tuple<Pass, std::uint32_t, std::uint32_t>, Duration> last_took;
  Duration taken{};
  Duration guessed{};
  for (const Job& job : queue.jobs()) {
    if (job.position == 0 || job.pending() || job.state == JobState::kNotRun) continue;
    ++progress.jobs_done;
    if (job.spoils_block()) continue;
    last_took[{job.pass, job.workload, job.arm}] = job.took;
    if (job.state == JobState::kMeasured) {
      taken += job.took;
      guessed += GuessJobTime(campaign, job);
    }
  }
  const double scale = guessed > Duration::zero() ? 1.0 * taken / guessed : 1.0;

  const auto expect = [&](const Job& job) {
    const auto known = last_took.find({job.pass, job.workload, job.arm});
    const Duration time = known != last_took.end()
                              ? known->second
                              : std::chrono::round<Duration>(GuessJobTime(campaign, job) * scale);
    if (job.state == JobState::kLeased) progress.leased_job_time = time;
    ++progress.jobs_left;
    progress.time_left += time;
  };
  for (const Job& job : queue.jobs()) {
    if (job.pending()) expect(job);
  }
  std::ranges::for_each(queue.RepeatsDue(), expect);
  return progress;
}

}  // namespace paddock
