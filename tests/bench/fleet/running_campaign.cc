#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <vector>

#include "coordinator/campaign/spec/limits.h"
#include "coordinator/results/statistics.h"
#include "tests/bench/fleet/benchmarks.h"
#include "tests/bench/fleet/read_stream.h"
#include "tests/bench/fleet/served_lab.h"
#include "tests/bench/fleet/simulated_agent.h"

namespace paddock::bench {
namespace {

constexpr int kRunsPerJob = 4;
constexpr int kReads = 9;
constexpr int kListings = 3;

struct Shape {
  const char* name;
  int devices;
  int classes;
  int arms;
  // Between two reads.
  int reports;

  // Some more are on their way whenever the fleet is told to hold still.
  [[nodiscard]] int SpareJobs() const { return (kListings * kReads + 1) * (reports + devices); }
};

void Work(SimulatedFleet& fleet, int reports) {
  const int target = fleet.seen().acknowledged + reports;
  fleet.loop().RunUntil([&] { return fleet.seen().acknowledged >= target; });
}

// Each read starts as soon as the reports are in, so it gets no time to be prepared in.
void TimeReads(const ServedLab& lab, SimulatedFleet& fleet, const Shape& shape, const char* listing,
               const std::function<int()>& read) {
  Clock::time_point start = Clock::now();
  int rows = read();
  const double first = SecondsSince(start);
  std::vector<double> times(kReads);
  std::vector<double> cpu_times;
  for (double& seconds : times) {
    Work(fleet, shape.reports);
    const double cpu_before = lab.server().CpuSeconds();
    start = Clock::now();
    rows = read();
    seconds = SecondsSince(start);
    cpu_times.push_back(lab.server().CpuSeconds() - cpu_before);
  }
  fmt::print(
      "  {}: {} rows; median {:.0f} ms, max {:.0f} ms, with a median {:.0f} ms of the "
      "coordinator's CPU; the first read {:.0f} ms\n",
      listing, rows, 1e3 * Median(times), 1e3 * Percentile(times, 1), 1e3 * Median(cpu_times),
      1e3 * first);
}

void Measure(const Shape& shape, int jobs) {
  const int rounds = std::max(6, ((jobs + shape.SpareJobs()) / (shape.devices * shape.arms)) + 1);
  ServedLab lab;
  SimulatedFleet fleet(lab.Enrol(shape.devices),
                       {.classes = shape.classes, .report = BenchReport(/*full=*/true)});
  fleet.Work(*lab.Submit(shape.arms, fmt::format("rounds = {}", rounds)), jobs);
  fmt::print("{}: {} devices in {} classes, {} arms, {} rounds; {} runs, and {} reports a read\n",
             shape.name, shape.devices, shape.classes, shape.arms, rounds,
             fleet.seen().acknowledged * kRunsPerJob, shape.reports);

  LabStub stub(OpenChannel(lab.operator_credentials()));
  v1::StreamComparisonsRequest comparison;
  comparison.set_baseline("arm-0");
  TimeReads(lab, fleet, shape, "table",
            [&] { return ReadStream(stub, &LabStub::StreamResults, {}); });
  TimeReads(lab, fleet, shape, "failures",
            [&] { return ReadStream(stub, &LabStub::StreamFailures, {}); });
  TimeReads(lab, fleet, shape, "comparisons",
            [&] { return ReadStream(stub, &LabStub::StreamComparisons, comparison); });
  fmt::print("  the coordinator's peak memory: {:.0f} MiB\n", lab.server().PeakMemoryMiB());
  lab.Kill();
}

}  // namespace

void RunningCampaign(int runs) {
  const int jobs = runs / kRunsPerJob;
  Measure({.name = "wide", .devices = 200, .classes = 20, .arms = 200, .reports = 200}, jobs);
  // The wide one is still in its first round, and so has no intervals to work out.
  Measure({.name = "many arms", .devices = 20, .classes = 20, .arms = 200, .reports = 20}, jobs);
  Shape deep = {.name = "deep", .devices = 4, .classes = 2, .reports = 32};
  deep.arms = 2 + ((jobs + deep.SpareJobs()) / (deep.devices * static_cast<int>(kMaxRounds)));
  Measure(deep, jobs);
}

}  // namespace paddock::bench
