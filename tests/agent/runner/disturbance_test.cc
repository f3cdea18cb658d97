// What else a computer does during a job, and the wait for it to stop.
#include <gmock/gmock.h>

#include "agent/runner/cooldown.h"
#include "agent/runner/disturbance_watch.h"
#include "proto/machine/host_load.h"
#include "tests/agent/runner_fixture.h"

namespace paddock::agent {
namespace {

using std::chrono_literals::operator""h;
using std::chrono_literals::operator""ms;
using std::chrono_literals::operator""s;
using testing::Contains;
using testing::ElementsAre;
using testing::Not;

class DisturbanceTest : public RunnerTest {
 protected:
  DisturbanceTest() {
    *job_.mutable_cooldown() = ToProto(20ms);
    *job_.mutable_quiet_patience() = ToProto(Duration(1h));
    // Each reading is a second after the last, on two processors.
    device_.readers.read_load =
        [this, total = LoadReading{.cpus = 2, .agent = 1, .processes = {{1, {}}}}]() mutable {
          total.at += 1s;
          total.counted_seconds += 2;
          total.busy_seconds += others_();
          return total;
        };
  }

  std::function<double()> others_ = [] { return 0; };
};

TEST_F(DisturbanceTest, AQuietComputerIsNotWaitedFor) {
  const v1::Report report = Run(GoodPage);
  EXPECT_THAT(phases_, ElementsAre(v1::PHASE_FETCH, v1::PHASE_COOLDOWN, v1::PHASE_LAUNCH));
  EXPECT_TRUE(report.host_load().has_other_cpu_seconds());
  EXPECT_FALSE(IsBusy(report.host_load()));
}

TEST_F(DisturbanceTest, ABusyOneIsWaitedForUntilItIsQuietAndThenReadAgain) {
  int readings = 0;
  others_ = [&] { return ++readings <= 6 ? 1 : 0; };
  device_.readers.read_state = [&] {
    v1::HardwareState state;
    state.mutable_temperature_c()->set_value(readings);
    return state;
  };
  ReportBuilder builder([](const v1::PhaseStart&) {});

  Cooldown(device_, 10ms).Rest(job_, builder, {});

  EXPECT_EQ(builder.report().phases(1).phase(), v1::PHASE_QUIET_GATE);
  EXPECT_EQ(builder.report().state_before().temperature_c().value(), 8);
  EXPECT_GE(FromProto(builder.report().cooldown()), 50ms);
}

TEST_F(DisturbanceTest, TheJobStartsOncePatienceEndsAndItsLoadSaysSo) {
  others_ = [] { return 1; };
  *job_.mutable_quiet_patience() = ToProto(30ms);
  const v1::Report report = Run(GoodPage);
  EXPECT_THAT(phases_, Contains(v1::PHASE_QUIET_GATE));
  EXPECT_GE(FromProto(report.cooldown()), 50ms);
  EXPECT_TRUE(IsBusy(report.host_load()));

  job_.clear_quiet_patience();
  EXPECT_TRUE(IsBusy(Run(GoodPage).host_load()));
  EXPECT_THAT(phases_, Not(Contains(v1::PHASE_QUIET_GATE)));
}

TEST_F(DisturbanceTest, StopCutsTheWaitShort) {
  others_ = [] { return 1; };
  stop_at_ = v1::PHASE_QUIET_GATE;
  EXPECT_EQ(Run(GoodPage).ending(), v1::ENDING_INTERRUPTED);
}

TEST_F(DisturbanceTest, ADeviceThatShowsNothingHasNothing) {
  device_.readers.read_load = nullptr;
  const v1::Report report = Run(GoodPage);
  EXPECT_FALSE(report.has_host_load() || report.has_state_during());
}

TEST_F(DisturbanceTest, WhatCameAndWentOnTheGpuIsKept) {
  const std::vector<std::pair<std::string, int>> samples = {
      {"none", 0}, {"power_cap", 2}, {"hw_slowdown,power_cap", 1}, {"none", 0}};
  Mailbox<bool> done;
  device_.readers.sample_gpu = [&, next = std::size_t{0}]() mutable {
    v1::HardwareState state;
    if (next == samples.size()) {
      done.Push(true);
      return state;
    }
    state.mutable_gpu_throttle()->set_value(samples[next].first);
    state.mutable_other_gpu_processes()->set_value(samples[next++].second);
    return state;
  };
  v1::Report report;
  DisturbanceWatch(device_.sensors(), v1::BACKEND_CPU, 1ms).Finish(report);
  EXPECT_FALSE(report.has_state_during());

  DisturbanceWatch watch(device_.sensors(), v1::BACKEND_WEBGPU, 1ms);
  done.Pop(kNever);
  watch.Finish(report);
  EXPECT_EQ(report.state_during().gpu_throttle().value(), "hw_slowdown,power_cap");
  EXPECT_EQ(report.state_during().other_gpu_processes().value(), 2);
}

TEST_F(DisturbanceTest, ASlowDriverIsAskedLessOften) {
  int samples = 0;
  device_.readers.sample_gpu = [&] {
    ++samples;
    SleepFor(20ms, {});
    return v1::HardwareState();
  };
  DisturbanceWatch watch(device_.sensors(), v1::BACKEND_WEBGPU, 1ms);
  SleepFor(100ms, {});
  v1::Report report;
  watch.Finish(report);
  EXPECT_EQ(samples, 1);
}

}  // namespace
}  // namespace paddock::agent
