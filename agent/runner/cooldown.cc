#include "agent/runner/cooldown.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <utility>

#include "agent/base/log.h"
#include "proto/base/proto_time.h"
#include "proto/machine/host_load.h"
#include "proto/machine/thermal.h"

namespace paddock::agent {
namespace {

constexpr Clock::duration kLoadWindow = std::chrono::seconds(2);

std::string Describe(const Device& device, const v1::HardwareState& state) {
  return fmt::format("{}: the thermal state is {} ({})", device.description().key(),
                     state.thermal().value(), state.thermal().source());
}

std::string Describe(const Device& device, const v1::HostLoad& load) {
  return fmt::format(
      "{}: other programs use {:.1f} of {} processors, a hypervisor withholds {:.1f}, and memory "
      "is short {:.0f}% of the time",
      device.description().key(), load.other_cpu_seconds() / load.seconds(), load.cpus(),
      load.steal_seconds() / load.seconds(), 100 * load.memory_pressure_seconds() / load.seconds());
}

std::optional<double> CelsiusFor(v1::Backend backend, const Sensors& sensors) {
  if (backend == v1::BACKEND_CPU && sensors.temperature_is_of_card()) return std::nullopt;
  const v1::Gauge gauge = sensors.read_state().temperature_c();
  return gauge.has_value() ? std::optional(gauge.value()) : std::nullopt;
}

Duration WaitForTurn(const v1::Report& report) {
  const auto wait = std::ranges::find(report.phases(), v1::PHASE_WAIT, &v1::PhaseRecord::phase);
  if (wait == report.phases().end()) return {};
  return FromProto(std::next(wait)->started_at()) - FromProto(wait->started_at());
}

}  // namespace

// Sleeps, and notes what else the computer does in the last moments of each sleep.
class Cooldown::Sleeper {
 public:
  Sleeper(const v1::Job& job, const Sensors& sensors, std::stop_token stop)
      : read_load_(FromProto(job.quiet_patience()) > Duration::zero() ? sensors.read_load
                                                                      : nullptr),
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

void Cooldown::Rest(const v1::Job& job, ReportBuilder& builder, const std::stop_token& stop) {
  v1::Report& report = builder.report();
  builder.StartPhase(v1::PHASE_COOLDOWN);
  const Clock::time_point start = Clock::now();
  const absl::Cleanup record_length = [&] {
    *report.mutable_cooldown() = ToProto(std::chrono::floor<Duration>(Clock::now() - start));
  };
  Sleeper sleeper(job, device_.sensors(), stop);
  if (job.auto_cooldown()) {
    const Sensors& sensors = device_.sensors();
    const RestingDevice device = {
        .sleep = [&](Clock::duration length) { sleeper.Sleep(length); },
        .read_celsius = [&] { return CelsiusFor(job.page_job().backend(), sensors); },
        .cool_celsius = sensors.cool_celsius,
        .waited = WaitForTurn(report)};
    report.set_rest_reason(auto_rest_.Rest(device, FromProto(job.cooldown())));
    // The rest may have been too short to tell whether the computer is still busy.
    if (last_was_busy_ && sleeper.load().seconds() < 1) sleeper.Sleep(kLoadWindow);
  } else {
    sleeper.Sleep(FromProto(job.cooldown()));
  }

  *report.mutable_state_before() = device_.sensors().read_state();
  if (IsHot(ThermalOf(report.state_before()))) {
    AwaitCool(FromProto(job.thermal_patience()), sleeper, builder);
  }
  if (IsBusy(sleeper.load())) AwaitQuiet(FromProto(job.quiet_patience()), sleeper, builder);
}

void Cooldown::NoteWork(const v1::Job& job, const v1::Report& report) {
  const auto launch = std::ranges::find(report.phases(), v1::PHASE_LAUNCH, &v1::PhaseRecord::phase);
  if (launch == report.phases().end()) return;
  last_was_busy_ = IsBusy(report.host_load());
  const Duration whole = std::max(WallNow() - FromProto(launch->started_at()), Duration::zero());
  FinishedJob finished = {
      .campaign = job.page_job().profile() ? "" : job.campaign_key(),
      .kind = fmt::format("{} {}", job.arm_index(), job.page_job().workload().name()),
      .work = whole,
      .ended_at = Clock::now()};
  double run_ms = 0;
  for (int index = 0; index < report.runs_size(); ++index) {
    const v1::Run& run = report.runs(index);
    run_ms += run.t_p_eval_ms() + run.t_eval_ms();
    if (const double rate = run.n_eval() / run.t_eval_ms();
        index > 0 && std::isnormal(rate) && rate > 0) {
      finished.rates.push_back(rate);
    }
  }
  // Starting a browser is little work, but filling the context is as hard as any.
  const v1::Workload& workload = job.page_job().workload();
  if (workload.depth() == 0 && !workload.has_duration() && run_ms > 0 &&
      run_ms < static_cast<double>(whole.count())) {
    finished.work = Duration(std::llround(run_ms));
  }
  auto_rest_.Note(finished);
}

void Cooldown::AwaitCool(Clock::duration patience, Sleeper& sleeper, ReportBuilder& builder) const {
  v1::HardwareState& state = *builder.report().mutable_state_before();
  const Clock::time_point deadline = Clock::now() + patience;
  if (patience > Duration::zero()) {
    LogInfo(fmt::format("{}; waiting up to {:g} s for it to fall below serious",
                        Describe(device_, state), Seconds(patience)));
    builder.StartPhase(v1::PHASE_THERMAL_GATE);
  }
  while (IsHot(ThermalOf(state)) && Clock::now() < deadline) {
    sleeper.Sleep(std::min(reading_interval_, deadline - Clock::now()));
    ReadAgain(state);
  }
  if (IsHot(ThermalOf(state))) {
    LogWarning(fmt::format("{} after the limit of {:g} s; the job starts hot, and is flagged so",
                           Describe(device_, state), Seconds(patience)));
  } else {
    LogInfo(fmt::format("{}; the job starts", Describe(device_, state)));
  }
}

void Cooldown::AwaitQuiet(Clock::duration patience, Sleeper& sleeper,
                          ReportBuilder& builder) const {
  const Clock::time_point deadline = Clock::now() + patience;
  LogInfo(fmt::format("{}; waiting up to {:g} s for quiet", Describe(device_, sleeper.load()),
                      Seconds(patience)));
  builder.StartPhase(v1::PHASE_QUIET_GATE);
  while (IsBusy(sleeper.load()) && Clock::now() < deadline) {
    sleeper.Sleep(std::min({reading_interval_, kLoadWindow, deadline - Clock::now()}));
  }
  ReadAgain(*builder.report().mutable_state_before());
}

void Cooldown::ReadAgain(v1::HardwareState& state) const {
  v1::HardwareState next = device_.sensors().read_state();
  // A reading that failed doesn't show that the device has cooled.
  const bool failed = ThermalOf(next) == Thermal::kUnknown && !next.temperature_c().has_value();
  if (!failed || !IsHot(ThermalOf(state))) state = std::move(next);
}

}  // namespace paddock::agent
