#include "agent/runner/cooldown.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "agent/base/log.h"
#include "proto/base/proto_time.h"
#include "proto/machine/host_load.h"

namespace paddock::agent {
namespace {

constexpr Clock::duration kLoadWindow = std::chrono::seconds(2);

bool IsHot(const v1::HardwareState& state) {
  return state.thermal().value() == "serious" || state.thermal().value() == "critical";
}

std::string Describe(const Device& device, const v1::HardwareState& state) {
  return fmt::format("{}: the thermal state is {} ({})", device.description.key(),
                     state.thermal().value(), state.thermal().source());
}

// Sleeps, and notes what else the computer does in the last moments of each sleep.
class Sleeper {
 public:
  Sleeper(const v1::Job& job, const Device& device, std::stop_token stop)
      : read_load_(FromProto(job.quiet_patience()) > Duration::zero() ? device.read_load : nullptr),
        threads_(job.page_job().threads()),
        stop_(std::move(stop)) {}

  // Throws if stopped.
  void Sleep(Clock::duration length) {
    const Clock::time_point end = Clock::now() + length;
    std::optional<LoadMeter> meter;
    if (read_load_) {
      SleepFor(length - kLoadWindow, stop_);
      meter.emplace(read_load_);
    }
    SleepFor(end - Clock::now(), stop_);
    ThrowIfStopped(stop_);
    if (!meter) return;
    meter->Update();
    load_ = meter->load();
    // It is judged as if the job ran already.
    load_.set_own_cpu_seconds(threads_ * load_.seconds());
  }

  [[nodiscard]] const v1::HostLoad& load() const { return load_; }

 private:
  LoadReader read_load_;
  std::uint32_t threads_;
  std::stop_token stop_;
  v1::HostLoad load_;
};

std::string Describe(const Device& device, const v1::HostLoad& load) {
  return fmt::format(
      "{}: other programs use {:.1f} of {} processors, a hypervisor withholds {:.1f}, and memory "
      "is short {:.0f}% of the time",
      device.description.key(), load.other_cpu_seconds() / load.seconds(), load.cpus(),
      load.steal_seconds() / load.seconds(), 100 * load.memory_pressure_seconds() / load.seconds());
}

void ReadAgain(const Device& device, v1::HardwareState& state) {
  // A reading that failed doesn't show that the device has cooled.
  if (v1::HardwareState next = device.read_state();
      !IsHot(state) || next.thermal().value() != "unknown" || next.temperature_c().has_value()) {
    state = std::move(next);
  }
}

void AwaitCool(Duration patience, Clock::duration interval, const Device& device, Sleeper& sleeper,
               ReportBuilder& evidence) {
  v1::HardwareState& state = *evidence.report().mutable_state_before();
  const Clock::time_point deadline = Clock::now() + patience;
  if (patience > Duration::zero()) {
    LogInfo(fmt::format("{}; waiting up to {:g} s for it to fall below serious",
                        Describe(device, state), Seconds(patience)));
    evidence.StartPhase(v1::PHASE_THERMAL_GATE);
  }
  while (IsHot(state) && Clock::now() < deadline) {
    sleeper.Sleep(std::min(interval, deadline - Clock::now()));
    ReadAgain(device, state);
  }
  if (IsHot(state)) {
    LogWarning(fmt::format("{} after the limit of {:g} s; the job starts hot, and is flagged so",
                           Describe(device, state), Seconds(patience)));
  } else {
    LogInfo(fmt::format("{}; the job starts", Describe(device, state)));
  }
}

void AwaitQuiet(Duration patience, Clock::duration interval, const Device& device, Sleeper& sleeper,
                ReportBuilder& evidence) {
  const Clock::time_point deadline = Clock::now() + patience;
  LogInfo(fmt::format("{}; waiting up to {:g} s for quiet", Describe(device, sleeper.load()),
                      Seconds(patience)));
  evidence.StartPhase(v1::PHASE_QUIET_GATE);
  while (IsBusy(sleeper.load()) && Clock::now() < deadline) {
    sleeper.Sleep(std::min(interval, deadline - Clock::now()));
  }
  ReadAgain(device, *evidence.report().mutable_state_before());
}

}  // namespace

void CoolDown(const v1::Job& job, const Device& device, ReportBuilder& evidence,
              const std::stop_token& stop, Clock::duration reading_interval) {
  v1::Report& report = evidence.report();
  evidence.StartPhase(v1::PHASE_COOLDOWN);
  const Clock::time_point start = Clock::now();
  const absl::Cleanup record_length = [&] {
    *report.mutable_cooldown() = ToProto(std::chrono::floor<Duration>(Clock::now() - start));
  };
  Sleeper sleeper(job, device, stop);
  sleeper.Sleep(FromProto(job.cooldown()));

  *report.mutable_state_before() = device.read_state();
  if (IsHot(report.state_before())) {
    AwaitCool(FromProto(job.thermal_patience()), reading_interval, device, sleeper, evidence);
  }
  if (IsBusy(sleeper.load())) {
    AwaitQuiet(FromProto(job.quiet_patience()), std::min(reading_interval, kLoadWindow), device,
               sleeper, evidence);
  }
}

}  // namespace paddock::agent
