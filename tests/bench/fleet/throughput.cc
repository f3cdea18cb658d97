#include <fmt/core.h>

#include "coordinator/results/statistics.h"
#include "tests/bench/fleet/beanstalk.h"
#include "tests/bench/fleet/benchmarks.h"
#include "tests/bench/fleet/served_lab.h"
#include "tests/bench/fleet/simulated_agent.h"

namespace paddock::bench {
namespace {

constexpr int kWorkers = 256;
constexpr int kRounds = 80;
constexpr int kJobs = kWorkers * kRounds * 2;
constexpr int kTurns = 5;

// As with beanstalkd, the server is fresh, and the jobs are queued before the clock starts.
Pace TimePaddock() {
  ServedLab lab;
  SimulatedFleet fleet(lab.Enrol(kWorkers), {.report = BenchReport(/*full=*/false)});
  const Observations& seen = fleet.seen();
  const std::unique_ptr<Process> submission =
      lab.Submit(/*arms=*/2, fmt::format("rounds = {}", kRounds));
  fleet.loop().RunUntil([&] {
    submission->HasEnded();
    return seen.jobs > 0;
  });
  const double cpu_before = lab.server().CpuSeconds();
  fleet.loop().RunUntil([&] { return seen.acknowledged == kJobs; });
  return {.jobs_per_second = kJobs / SecondsSince(seen.first_job_at),
          .server_cpu_us_per_job = 1e6 * (lab.server().CpuSeconds() - cpu_before) / kJobs};
}

Pace Printed(const char* server, Pace pace) {
  fmt::print("{:10} {:6.0f} jobs/s, {:3.0f} us of its CPU for each\n", server, pace.jobs_per_second,
             pace.server_cpu_us_per_job);
  return pace;
}

}  // namespace

void Throughput() {
  std::vector<double> ratios;
  for (int turn = 1; turn <= kTurns; ++turn) {
    const Pace ours = Printed("paddock", TimePaddock());
    const Pace theirs = Printed("beanstalkd", TimeBeanstalk(kWorkers, kJobs));
    ratios.push_back(ours.jobs_per_second / theirs.jobs_per_second);
  }
  fmt::print("ratio: median {:.2f}, from {:.2f} to {:.2f}\n", Median(ratios), Percentile(ratios, 0),
             Percentile(ratios, 1));
}

}  // namespace paddock::bench
