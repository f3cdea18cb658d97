#include "agent/runner/measurement.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>

#include <algorithm>

#include "agent/cache/arm_caches.h"
#include "agent/os/disk_watch.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;

// A phone is slow to answer, and so is asked less often: for 1% of the time at most.
std::function<void(v1::LoadSample&)> LoadSampler(const Sensors& sensors) {
  static constexpr int kPausePerReading = 100;
  static constexpr Clock::duration kLongestPause = std::chrono::seconds(30);
  return [&sensors, next = Clock::now()](v1::LoadSample& sample) mutable {
    const Clock::time_point start = Clock::now();
    if (start < next) return;
    const v1::Gauge temperature = sensors.read_state().temperature_c();
    if (temperature.has_value()) sample.set_temperature_c(temperature.value());
    if (sensors.read_browser_memory) {
      sample.set_browser_memory_bytes(sensors.read_browser_memory(MemoryReading::kNow));
    }
    next = start + std::min(kPausePerReading * (Clock::now() - start), kLongestPause);
  };
}

bool RunMetered(const JobContext& context, Runtime& runtime, const fs::path& caches) {
  const Sensors& sensors = context.device.sensors();
  const v1::Backend backend = context.job.page_job().backend();
  if (EnergyCounter* counter = sensors.CounterFor(backend)) context.builder.MeterRuns(*counter);
  if (backend != v1::BACKEND_CPU) context.builder.VetAdapter(sensors.object_to_adapter);
  context.builder.MeterLoad(LoadSampler(sensors));

  const std::uint64_t earlier_oom_kills = sensors.count_oom_kills();
  DisturbanceWatch disturbance(sensors, backend);
  const absl::Cleanup read_the_device = [&] {
    v1::Report& report = context.builder.report();
    disturbance.Finish(report);
    const std::uint64_t oom_kills = std::max(sensors.count_oom_kills(), earlier_oom_kills);
    report.set_system_oom_kills(oom_kills - earlier_oom_kills);
    *report.mutable_state_after() = sensors.read_state();
  };
  return runtime.Run(caches, disturbance);
}

}  // namespace

void Measure(const JobContext& context, Runtime& runtime) {
  const v1::Job& job = context.job;
  ReportBuilder& builder = context.builder;
  builder.StartPhase(v1::PHASE_LAUNCH);
  const std::string setting = runtime.Identify();

  const std::optional<fs::path> root = runtime.CacheRoot();
  if (!root) {
    RunMetered(context, runtime, "");
    return;
  }
  const ArmCaches caches(*root, job, setting);
  // A new profile then doesn't mean that no shader is compiled yet.
  const bool may_find_shaders =
      context.device.runtimes().shares_shader_cache && job.page_job().backend() != v1::BACKEND_CPU;
  if (caches.facts().earlier_launches() > 0 || !may_find_shaders) {
    *builder.report().mutable_caches() = caches.facts();
  }

  DiskWatch disk(caches.folder(), context.device.sensors().read_disk);
  const absl::Cleanup distrust_a_full_disk = [&] {
    if (!disk.Finish()) return;
    // Nobody knows what they now hold, and so which regime the next job would be in.
    DeleteArmCaches(*root, job);
    if (context.stop.stop_requested() && !builder.has_ended()) return;
    builder.Overrule(v1::ENDING_FETCH_FAILED,
                     fmt::format("the disk of {} was full while the browser ran", root->string()));
  };
  if (RunMetered(context, runtime, caches.folder()) && builder.report().runs_size() > 0) {
    caches.CountAsFilled();
  }
}

}  // namespace paddock::agent
