#include <fmt/core.h>

#include <thread>

#include "coordinator/results/statistics.h"
#include "coordinator/store/migrations.h"
#include "tests/bench/fleet/benchmarks.h"
#include "tests/bench/fleet/served_lab.h"
#include "tests/bench/fleet/simulated_agent.h"

namespace paddock::bench {
namespace {

constexpr int kArms = 10;
constexpr int kRunsPerJob = 4;
constexpr int kClasses = 25;
// A device does 1,000 jobs of the large campaign, which really takes it over a day.
constexpr int kLargeRounds = 100;
constexpr int kRunsPerDevice = kArms * kLargeRounds * kRunsPerJob;
constexpr int kUsualRounds = 6;

struct Cost {
  double seconds = 0;
  double peak_mib = 0;
};

// Of the whole command, from its start.
Cost CostOf(const ServedLab& lab, std::vector<std::string> words) {
  const Clock::time_point start = Clock::now();
  const std::unique_ptr<Process> command = lab.Command(std::move(words));
  Cost cost;
  for (; !command->HasEnded(); std::this_thread::sleep_for(std::chrono::milliseconds(2))) {
    cost.peak_mib = std::max(cost.peak_mib, command->PeakMemoryMiB());
  }
  cost.seconds = SecondsSince(start);
  return cost;
}

void TimeTable(const ServedLab& lab, const std::string& campaign, int runs) {
  const Cost derived = CostOf(lab, {"results", campaign});
  std::vector<double> cached(5);
  for (double& seconds : cached) seconds = CostOf(lab, {"results", campaign}).seconds;
  fmt::print(
      "table of {} runs: {:.0f} ms when derived, and then {:.0f} ms; coordinator's peak "
      "{:.0f} MiB\n",
      runs, 1e3 * derived.seconds, 1e3 * Median(cached), lab.server().PeakMemoryMiB());
}

}  // namespace

void StoredRuns(int runs) {
  const int devices = std::max(kClasses, runs / kRunsPerDevice);
  const int large_jobs = devices * kArms * kLargeRounds;
  const int usual_jobs = kClasses * kArms * kUsualRounds;
  ServedLab lab;
  {
    SimulatedFleet fleet(lab.Enrol(devices),
                         {.classes = kClasses, .report = BenchReport(/*full=*/true)});
    fleet.Work(*lab.Submit(kArms, fmt::format("rounds = {}", kLargeRounds)), large_jobs);
    fleet.Work(*lab.Submit(kArms, fmt::format("rounds = {}\ndevices.per_class = 1", kUsualRounds)),
               usual_jobs);
  }
  // `serve` derives a table when its campaign ends. That is to be timed here.
  lab.Kill();
  Database(lab.folder() / kDatabaseFile).Script("DELETE FROM cached_tables");

  lab.Start();
  const Cost exported = CostOf(lab, {"runs", "1"});
  fmt::print(
      "export of {} runs: {:.1f} s; peaks of {:.0f} MiB in the command and {:.0f} MiB in the "
      "coordinator\n",
      large_jobs * kRunsPerJob, exported.seconds, exported.peak_mib, lab.server().PeakMemoryMiB());
  TimeTable(lab, "2", usual_jobs * kRunsPerJob);
  TimeTable(lab, "1", large_jobs * kRunsPerJob);
  fmt::print("list of campaigns: {:.0f} ms\n", 1e3 * CostOf(lab, {"campaigns"}).seconds);
}

}  // namespace paddock::bench
