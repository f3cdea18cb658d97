#include <fmt/core.h>

#include <thread>

#include "coordinator/results/statistics.h"
#include "tests/bench/fleet/benchmarks.h"
#include "tests/bench/fleet/served_lab.h"
#include "tests/bench/fleet/simulated_agent.h"

namespace paddock::bench {
namespace {

using namespace std::chrono_literals;

// With 10,000 agents, 200 jobs a second.
constexpr std::chrono::seconds kJobTime = 50s;
// Those of a real job of 4 runs.
constexpr int kPhases = 14;

void MeasureSteadyWork(const ServedLab& lab, SimulatedFleet& fleet) {
  Observations& seen = fleet.seen();
  seen.turnarounds_ms.clear();
  const double cpu_before = lab.server().CpuSeconds();
  fleet.loop().RunFor(kJobTime);
  const std::vector<double>& times = seen.turnarounds_ms;
  const double seconds = kJobTime.count();
  fmt::print(
      "{:.0f} jobs/s, {:.0f}% of a core; report to next job: p50 {:.1f} ms, p99 {:.1f} ms, "
      "max {:.1f} ms; peak memory {:.0f} MiB\n",
      static_cast<double>(times.size()) / seconds,
      100 * (lab.server().CpuSeconds() - cpu_before) / seconds, Percentile(times, 0.5),
      Percentile(times, 0.99), Percentile(times, 1), lab.server().PeakMemoryMiB());
}

// What the disk alone takes for a commit, at the same pace.
void MeasureDisk(const ServedLab& lab) {
  File file = File::OpenToAppend(lab.folder() / "reference");
  const std::string commit(std::size_t{32} << 10, 'x');
  std::vector<double> times(2000);
  for (double& time : times) {
    const Clock::time_point start = Clock::now();
    file.Append(commit);
    file.Sync();
    time = 1e3 * SecondsSince(start);
    std::this_thread::sleep_until(start + 5ms);
  }
  fmt::print("a bare write and sync: p50 {:.1f} ms, p99 {:.1f} ms, max {:.1f} ms\n",
             Percentile(times, 0.5), Percentile(times, 0.99), Percentile(times, 1));
}

}  // namespace

void Scale(int agents) {
  ServedLab lab;
  const std::vector<v1::Credentials> credentials = lab.Enrol(agents);
  MeasureDisk(lab);
  Clock::time_point start = Clock::now();
  SimulatedFleet fleet(credentials, {.job_time = kJobTime,
                                     .phases = kPhases,
                                     .classes = 20,
                                     .report = BenchReport(/*full=*/true)});
  fmt::print("{} agents connected in {:.1f} s; peak memory {:.0f} MiB\n", agents,
             SecondsSince(start), lab.server().PeakMemoryMiB());

  start = Clock::now();
  fleet.Work(*lab.Submit(/*arms=*/2, "rounds = 6"), 0);
  fleet.loop().RunUntil([&] { return fleet.seen().jobs >= agents; });
  fmt::print("{} jobs submitted, and every agent at work, in {:.1f} s\n", 12 * agents,
             SecondsSince(start));
  fleet.loop().RunFor(5s);
  MeasureSteadyWork(lab, fleet);

  start = Clock::now();
  lab.Kill();
  lab.Start();
  fleet.loop().RunUntil([&] { return fleet.seen().connected < agents / 2; });
  fleet.AwaitConnections();
  fmt::print("all back {:.1f} s after kill -9, for {:.1f} s of the coordinator's CPU\n",
             SecondsSince(start), lab.server().CpuSeconds());
  fleet.loop().RunFor(10s);
  fmt::print("{} leases revoked; peak memory since the restart {:.0f} MiB\n", fleet.seen().revoked,
             lab.server().PeakMemoryMiB());
  lab.Kill();
}

}  // namespace paddock::bench
