#include "tests/bench/fleet/simulated_agent.h"

#include <fmt/core.h>

#include <random>
#include <utility>

namespace paddock::bench {
namespace {

constexpr const char* kDeviceKey = "host";

}  // namespace

v1::Report BenchReport(bool full) {
  constexpr int kTokens = 128;
  constexpr std::size_t kShortReportBytes = 1000;
  v1::Report report;
  report.set_ending(v1::ENDING_FINISHED);
  report.mutable_caches()->set_earlier_launches(1);
  report.mutable_caches()->set_earlier_launches_with_a_run(1);
  report.mutable_browser()->set_version("156.0.8078.73");
  report.mutable_engine()->set_variant("jspi");
  report.mutable_engine()->set_build_config("Release");
  report.mutable_model()->mutable_prompt_token_ids()->Resize(36, 7);
  for (int number = 0; number < 4; ++number) {
    v1::Run& run = *report.add_runs();
    run.set_n_eval(kTokens - 1);
    run.set_t_eval_ms(2500 + number);
    run.set_n_p_eval(36);
    run.set_t_p_eval_ms(70);
    for (int token = 0; full && token < kTokens; ++token) {
      run.add_token_times_ms(70 + (token * 19.5) + (token * token % 7));
      run.add_token_ids(1000 + token);
      run.mutable_text()->append("tide");
    }
  }
  if (!full)
    report.mutable_browser()->set_log(std::string(kShortReportBytes - report.ByteSizeLong(), '.'));
  return report;
}

SimulatedAgent::SimulatedAgent(FleetLoop& loop, v1::Credentials credentials, int number,
                               double share_of_job, const Habits& habits, Observations& seen)
    : loop_(&loop),
      habits_(&habits),
      seen_(&seen),
      share_of_job_(share_of_job),
      transport_(loop, [credentials = std::move(credentials)](bool) { return credentials; }),
      protocol_({.tasks = loop,
                 .transport = transport_,
                 .storage = storage_,
                 .seed = static_cast<std::uint32_t>(number + 1),
                 .reserve_bytes = 0,
                 .warn = [](std::string_view) {},
                 .on_change = [&seen](bool connected) { seen.connected += connected ? 1 : -1; }}) {
  v1::DeviceDescription device;
  device.set_key(kDeviceKey);
  device.set_name(fmt::format("device-{}", number));
  device.set_family("linux");
  device.set_device_class(fmt::format("linux/class-{}", number % habits.classes));
  device.add_browsers()->set_name("chromium");
  protocol_.state().Describe(device);
  AskForJob();
  loop.At(loop.now(), [this] { protocol_.link().Connect(); });
}

void SimulatedAgent::AskForJob() {
  protocol_.state().AskForJob(kDeviceKey,
                              [this](const std::optional<agent::Lease>& lease) { Start(*lease); });
}

void SimulatedAgent::Start(const agent::Lease& lease) {
  const Clock::time_point now = Clock::now();
  if (seen_->jobs++ == 0) seen_->first_job_at = now;
  if (reported_at_ != Clock::time_point()) {
    seen_->turnarounds_ms.push_back(1e3 * SecondsSince(reported_at_));
  }
  const std::string& id = lease.job.attempt_id();
  const Clock::duration period = habits_->job_time;
  if (period == Clock::duration::zero()) {
    Report(id);
    return;
  }
  on_revocation_.emplace(lease.interruption.get_token(), [this] { ++seen_->revoked; });
  // The end doesn't depend on the start. Otherwise reports that were held up together, as by the
  // campaign's start, would come together again a period later.
  Clock::time_point end =
      seen_->first_job_at + std::chrono::round<Clock::duration>(period * share_of_job_);
  while (end <= now) end += period;
  for (int phase = 1; phase <= habits_->phases; ++phase) {
    const Clock::time_point when = end - (period * phase / habits_->phases);
    if (when < now) break;
    loop_->At(when, [this, id] {
      v1::PhaseStart start;
      start.set_phase(v1::PHASE_DECODE);
      protocol_.state().StartPhase(id, start);
    });
  }
  loop_->At(end, [this, id] { Report(id); });
}

void SimulatedAgent::Report(const std::string& attempt_id) {
  on_revocation_.reset();
  v1::Report report = habits_->report;
  report.set_attempt_id(attempt_id);
  reported_at_ = Clock::now();
  protocol_.uploader().Deliver(std::move(report), /*wants_job=*/true,
                               [this](const agent::Delivery& delivery) {
                                 if (delivery.acknowledgement) ++seen_->acknowledged;
                                 if (delivery.next) {
                                   Start(*delivery.next);
                                 } else {
                                   AskForJob();
                                 }
                               });
}

SimulatedFleet::SimulatedFleet(const std::vector<v1::Credentials>& agents, Habits habits)
    : habits_(std::move(habits)) {
  std::mt19937 random(agents.size());
  for (const v1::Credentials& credentials : agents) {
    agents_.emplace_back(loop_, credentials, agents_.size(),
                         std::uniform_real_distribution()(random), habits_, seen_);
  }
  AwaitConnections();
}

void SimulatedFleet::AwaitConnections() {
  loop_.RunUntil([&] { return std::cmp_equal(seen_.connected, agents_.size()); });
}

void SimulatedFleet::Work(Process& submission, int jobs) {
  seen_ = {.connected = seen_.connected};
  loop_.RunUntil([&] { return submission.HasEnded() && seen_.acknowledged >= jobs; },
                 std::chrono::hours(1));
}

}  // namespace paddock::bench
