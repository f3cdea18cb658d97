// How much of a computer's load is the job's, and how much is not.
#include "agent/os/macos/load.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "agent/os/linux/load.h"
#include "agent/os/linux/process_memory.h"
#include "agent/os/posix/tool.h"
#include "proto/machine/host_load.h"
#include "tests/agent/sample_computer.h"
#include "tests/support/fixtures.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using testing::DoubleNear;

// Over ten seconds, with this many processors in use by each.
v1::HostLoad Load(int cpus, double own, double others) {
  v1::HostLoad load;
  load.set_seconds(10);
  load.set_cpus(cpus);
  load.set_own_cpu_seconds(10 * own);
  load.set_other_cpu_seconds(10 * others);
  return load;
}

TEST(IsBusyTest, OneSpinningProcessCountsWhereItCompetesWithTheJob) {
  EXPECT_TRUE(IsBusy(Load(1, 0.5, 0.5)));
  EXPECT_TRUE(IsBusy(Load(2, 0, 1)));
  EXPECT_TRUE(IsBusy(Load(2, 1, 1)));
  EXPECT_TRUE(IsBusy(Load(2, 1.5, 0.5)));
  EXPECT_TRUE(IsBusy(Load(16, 15, 0.95)));
  EXPECT_FALSE(IsBusy(Load(16, 1.5, 1)));
  EXPECT_TRUE(IsBusy(Load(16, 1.5, 4)));
}

TEST(IsBusyTest, AnIdleDesktopAndWhatWasNotReadDoNot) {
  for (const int cpus : {1, 2, 4, 16}) {
    EXPECT_FALSE(IsBusy(Load(cpus, 0, 0.25))) << cpus;
    EXPECT_FALSE(IsBusy(Load(cpus, cpus - 0.25, 0.25))) << cpus;
  }
  EXPECT_FALSE(IsBusy({}));
  v1::HostLoad moment = Load(2, 0, 0.002);
  moment.set_seconds(0.01);
  EXPECT_FALSE(IsBusy(moment));
}

TEST(IsBusyTest, StealAndMemoryPressureCount) {
  v1::HostLoad stolen = Load(2, 1, 0);
  stolen.set_steal_seconds(6);
  EXPECT_TRUE(IsBusy(stolen));
  v1::HostLoad swapping = Load(2, 1, 0);
  swapping.set_memory_pressure_seconds(0.2);
  EXPECT_FALSE(IsBusy(swapping));
  swapping.set_memory_pressure_seconds(2);
  EXPECT_TRUE(IsBusy(swapping));
}

class LinuxLoadTest : public SampleComputer {
 protected:
  static constexpr int kKernelThread = 0x208040;

  LinuxLoadTest() {
    PutAgent();
    PutCpus({"5 0 5 90 0 0 0 0", "5 0 5 90 0 0 0 0"});
  }

  // Each has user, nice, system, idle, iowait, irq, softirq and steal.
  void PutCpus(const std::vector<std::string>& cpus) {
    std::string text = "cpu  1 1 1 1 1 1 1 1 0 0\n";
    for (std::size_t cpu = 0; cpu < cpus.size(); ++cpu) {
      text += fmt::format("cpu{} {} 0 0\n", cpu, cpus[cpu]);
    }
    Put("proc/stat", text + "intr 5 1 4");
  }

  v1::HostLoad Over(const std::function<void()>& ten_seconds) {
    LoadMeter meter([this, at = Clock::now()]() mutable {
      LoadReading reading = ReadLinuxLoad(root_.path());
      reading.at = at += 10s;
      return reading;
    });
    ten_seconds();
    meter.Update();
    return meter.load();
  }
};

TEST_F(LinuxLoadTest, AllThatWorksForTheJobIsItsOwn) {
  PutProcess(9, 2, 5000, 0, kKernelThread);
  PutProcess(50, 1, 7000);
  const v1::HostLoad load = Over([&] {
    PutCpus({"805 0 105 90 0 50 50 0", "505 0 305 90 0 100 100 0"});
    PutProcess(kAgent, 1, 10, /*reaped_ticks=*/90);
    PutProcess(101, kAgent, 0, /*reaped_ticks=*/300);
    // Ids have wrapped.
    PutProcess(60, 101, 400);
    PutProcess(55, 60, 600);
    PutProcess(9, 2, 5280, 0, kKernelThread);
    PutProcess(50, 1, 7020);
  });
  EXPECT_THAT(load.own_cpu_seconds(), DoubleNear(16.8, 1e-6));
  EXPECT_THAT(load.other_cpu_seconds(), DoubleNear(0.2, 1e-6));
  EXPECT_FALSE(IsBusy(load));
}

TEST_F(LinuxLoadTest, OthersCountEvenUnseenAndSoDoStealAndPressure) {
  Put("proc/pressure/memory", "some avg10=0.00 total=1000000\nfull avg10=0.00 total=7");
  const v1::HostLoad load = Over([&] {
    PutCpus({"305 400 205 90 0 0 0 100", "905 0 5 90 0 0 0 100"});
    PutProcess(101, kAgent, 900);
    Put("proc/pressure/memory", "some avg10=0.00 total=1500000\nfull avg10=0.00 total=9");
  });
  EXPECT_EQ(load.cpus(), 2);
  EXPECT_THAT(load.other_cpu_seconds(), DoubleNear(9, 1e-6));
  EXPECT_THAT(load.steal_seconds(), DoubleNear(2, 1e-6));
  EXPECT_THAT(load.memory_pressure_seconds(), DoubleNear(0.5, 1e-6));
  EXPECT_TRUE(IsBusy(load));
}

TEST_F(LinuxLoadTest, AContainerIsNotBusyForProcessorsThatItCannotUse) {
  const std::string idle = "5 0 5 90 0 0 0 0";
  const std::string rested = "5 0 5 1090 0 0 0 0";
  const std::string full = "1005 0 5 90 0 0 0 0";
  Put("proc/self/status", "Cpus_allowed_list:\t1-2,4");
  PutCpus({idle, idle, idle, idle, idle});
  const v1::HostLoad load = Over([&] { PutCpus({full, rested, rested, full, rested}); });
  EXPECT_EQ(load.cpus(), 3);
  EXPECT_TRUE(load.has_other_cpu_seconds());
  EXPECT_FALSE(IsBusy(load));

  // LXC numbers them anew.
  PutCpus({idle, idle, idle});
  EXPECT_TRUE(IsBusy(Over([&] { PutCpus({full, rested, rested}); })));
}

TEST_F(LinuxLoadTest, TimeThatLeftWithAProcessOfTheJobIsNotPutDownToOthers) {
  PutProcess(101, kAgent, 900);
  const v1::HostLoad load = Over([&] {
    PutCpus({"1005 0 5 90 0 0 0 0", "5 0 5 1090 0 0 0 0"});
    fs::remove_all(root_.path() / "proc/101");
  });
  EXPECT_FALSE(IsBusy(load));
}

TEST_F(LinuxLoadTest, MemoryIsThePeakOfTheAgentsDescendantsWithoutMappedFiles) {
  PutProcess(101, kAgent, 0);
  PutProcess(102, 101, 0);
  PutProcess(103, 1, 0);
  for (const int id : {kAgent, 101, 102, 103}) {
    Put(fmt::format("proc/{}/status", id),
        "VmHWM:\t     900 kB\nVmRSS:\t 500 kB\nRssFile:\t 200 kB");
  }
  EXPECT_EQ(ReadDescendantsMemory(root_.path(), MemoryReading::kPeak), 2 * 700 * 1024);
  EXPECT_EQ(ReadDescendantsMemory(root_.path(), MemoryReading::kNow), 2 * 300 * 1024);
}

TEST_F(LinuxLoadTest, WhatIsNotCountedIsAbsent) {
  for (const char* cpu : {"0 0 0 0 0 0 0 0", "5 0 5 90 0 0 0 0", "garbled"}) {
    PutCpus({cpu});
    const v1::HostLoad load = Over([] {});
    EXPECT_EQ(load.seconds(), 10);
    EXPECT_FALSE(load.has_own_cpu_seconds() || load.has_other_cpu_seconds() ||
                 load.has_steal_seconds() || load.has_memory_pressure_seconds())
        << cpu;
  }
}

TEST(RealLoadTest, AnOrphanThatHasEndedIsStillTheJobs) {
  const auto read = [] {
    LoadReading reading = ReadLinuxLoad("/");
    std::erase_if(reading.processes, [](const auto& process) { return process.second.helps; });
    return reading;
  };
  LoadMeter meter(read);
  ProcessTree spinner(
      AgentProgram(),
      {.program = "/bin/sh", .arguments = {"-c", "(ulimit -t 1; while :; do :; done) & exit"}});
  ASSERT_TRUE(spinner.WaitUntilGone(1h));
  spinner.Kill();
  meter.Update();
  EXPECT_THAT(meter.load().own_cpu_seconds(), DoubleNear(1, 0.4));
}

TEST(MacLoadTest, SafarisProcessesAreTheJobsOnlyWhileItIsDriven) {
  const auto others_with = [](const std::string& child) {
    LoadMeter meter([&, turn = 0]() mutable {
      const double now = ++turn * 10;
      LoadReading reading = {.at = Clock::time_point(turn * 10s),
                             .cpus = 8,
                             .counted_seconds = 8 * now,
                             .busy_seconds = 3 * now,
                             .short_of_memory = true,
                             .agent = 7,
                             .processes = {{7, {.parent = 1}},
                                           {8, {.parent = 7}},
                                           {20, {.parent = 1, .seconds = 500 + now}},
                                           {21, {.parent = 1, .seconds = now}},
                                           {22, {.parent = 1, .seconds = now}}}};
      MarkMacHelpers({{8, child},
                      {20, "com.apple.WebKit.WebContent"},
                      {21, "MTLCompilerService"},
                      {22, "Xcode"}},
                     reading);
      return reading;
    });
    meter.Update();
    EXPECT_EQ(meter.load().memory_pressure_seconds(), 10);
    EXPECT_FALSE(meter.load().has_steal_seconds());
    return meter.load().other_cpu_seconds();
  };
  EXPECT_EQ(others_with("safaridriver"), 10);
  EXPECT_EQ(others_with("Google Chrome"), 20);
}

}  // namespace
}  // namespace paddock::agent
