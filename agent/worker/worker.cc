#include "agent/worker/worker.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include "agent/base/log.h"
#include "agent/runner/runner.h"

namespace paddock::agent {
namespace {

// Returns nothing when stopped, or when the device has gone for good. It asks for a job only once
// it is ready.
std::optional<Lease> AwaitLease(Device& device, LabCalls& lab, const std::stop_token& stop) {
  const std::string key = device.description().key();
  while (device.AwaitReady(stop)) {
    const EitherStop stop_or_unplugging(stop, device.Presence());
    std::optional<Lease> lease = lab.AwaitJob(key, stop_or_unplugging.token());
    if (lease || stop.stop_requested()) return lease;
  }
  return std::nullopt;
}

v1::Report RunLease(Lease& lease, Runner& runner, Device& device, const WorkerContext& context,
                    const std::stop_token& stop) {
  const auto interrupt = [&] { lease.interruption.request_stop(); };
  const std::stop_callback pass_on_stop(stop, interrupt);
  const std::stop_token presence = device.Presence();
  const std::stop_callback pass_on_unplugging(presence, interrupt);
  SleepWatch sleep_watch(interrupt, context.read_clocks);
  const std::string& id = lease.job.attempt_id();
  v1::Report report = runner.Run(
      lease.job, [&](const v1::PhaseStart& phase) { context.lab.StartPhase(id, phase); },
      [&](std::uint64_t bytes) { context.lab.AddMovedBytes(id, bytes); },
      lease.interruption.get_token());
  // Whatever else ended the attempt, a sleep may have caused it.
  if (const std::optional<std::string> sleep = sleep_watch.Finish()) {
    report.set_ending(v1::ENDING_SLEPT);
    report.set_ending_detail(*sleep);
  } else if (report.ending() == v1::ENDING_INTERRUPTED) {
    report.set_ending_detail(stop.stop_requested() ? "the agent was told to stop"
                                                   : "the coordinator revoked the lease");
  }
  device.Review(report, presence, stop);
  return report;
}

std::string Summarise(const v1::Report& report) {
  const std::string ending = v1::Ending_Name(report.ending());
  const std::string& detail = report.ending() == v1::ENDING_PAGE_FAILED
                                  ? report.page_failure().message()
                                  : report.ending_detail();
  return fmt::format("{}, runs: {}{}{}", absl::AsciiStrToLower(ending.substr(ending.find('_') + 1)),
                     report.runs_size(), detail.empty() ? "" : "; ", detail);
}

std::set<std::string> OpenCampaigns(const Delivery& delivery) {
  const auto& open = delivery.acknowledgement->open_campaign_keys();
  std::set<std::string> keys(open.begin(), open.end());
  if (delivery.next) keys.insert(delivery.next->job.campaign_key());
  return keys;
}

}  // namespace

void Work(Device& device, const WorkerContext& context, const std::stop_token& stop) {
  const std::string key = device.description().key();
  Runner runner(device, context.artifacts);
  std::shared_ptr<void> awake;
  std::optional<Lease> lease = AwaitLease(device, context.lab, stop);
  while (lease) {
    if (!awake) awake = context.keep_awake();
    const std::string& id = lease->job.attempt_id();
    const v1::Job& job = lease->job;
    LogInfo(fmt::format("{}: attempt {} starts, in {}", key, id,
                        job.host_engine().empty() ? job.browser() : job.host_engine()));
    const v1::Report report = RunLease(*lease, runner, device, context, stop);
    LogInfo(fmt::format("{}: attempt {} ended: {}", key, id, Summarise(report)));

    const bool wants_job = !stop.stop_requested() && device.IsReady();
    Delivery delivery = context.lab.Deliver(report, wants_job);
    if (delivery.acknowledgement) runner.KeepOnlyCachesOf(OpenCampaigns(delivery));
    // Not before a next job: a computer that has long been left alone would sleep in the gap.
    if (!delivery.next) awake.reset();
    lease = delivery.next ? std::move(delivery.next) : AwaitLease(device, context.lab, stop);
  }
}

}  // namespace paddock::agent
