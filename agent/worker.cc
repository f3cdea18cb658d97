#include "agent/worker.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include "agent/host_describer.h"
#include "agent/log.h"
#include "agent/runner/runner.h"

namespace paddock::agent {
namespace {

// Returns nothing when stopped. A phone asks for a job only once it is ready, but `job_waits` says
// that one came unasked.
std::optional<Lease> AwaitLease(const Device& device, Ledger& ledger, bool job_waits,
                                const std::stop_token& stop) {
  const std::string& key = device.description.key();
  if (!device.tether) return ledger.AwaitJob(key, stop);
  for (;; job_waits = false) {
    if (!job_waits) device.tether->AwaitReady(stop);
    const EitherStop stop_or_unplugging(stop, device.tether->Presence());
    std::optional<Lease> lease = ledger.AwaitJob(key, stop_or_unplugging.token());
    if (lease || stop.stop_requested()) return lease;
  }
}

v1::Report RunLease(Lease& lease, Runner& runner, Tether* tether, const Workshop& workshop,
                    const std::stop_token& stop) {
  const auto interrupt = [&] { lease.interruption.request_stop(); };
  const std::stop_callback pass_on_stop(stop, interrupt);
  const std::stop_token presence = tether != nullptr ? tether->Presence() : std::stop_token();
  const std::stop_callback pass_on_unplugging(presence, interrupt);
  SleepWatch sleep_watch(interrupt, workshop.read_clocks);
  const std::string& id = lease.job.attempt_id();
  v1::Report report = runner.Run(
      lease.job, [&](const v1::PhaseStart& phase) { workshop.ledger.StartPhase(id, phase); },
      [&](std::uint64_t bytes) { workshop.ledger.AddMovedBytes(id, bytes); },
      lease.interruption.get_token());
  // Whatever else ended the attempt, a sleep may have caused it.
  if (const std::optional<std::string> sleep = sleep_watch.Finish()) {
    report.set_ending(v1::ENDING_SLEPT);
    report.set_ending_detail(*sleep);
  } else if (report.ending() == v1::ENDING_INTERRUPTED) {
    report.set_ending_detail(stop.stop_requested() ? "the agent was told to stop"
                                                   : "the coordinator revoked the lease");
  }
  if (tether != nullptr) tether->Review(report, presence, stop);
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

std::set<std::string> OpenCampaigns(const v1::SubmitReportResponse& response) {
  std::set<std::string> keys(response.open_campaign_keys().begin(),
                             response.open_campaign_keys().end());
  if (response.has_next_job()) keys.insert(response.next_job().campaign_key());
  return keys;
}

}  // namespace

void Work(const Device& device, const Workshop& workshop, const std::stop_token& stop) {
  const std::string key = device.description.key();
  Runner runner(device, workshop.artifacts, workshop.site);
  std::shared_ptr<void> awake;
  std::optional<HostDescriber> describer;
  if (!device.tether) describer.emplace(device, workshop.ledger);
  bool job_waits = false;
  while (std::optional<Lease> lease = AwaitLease(device, workshop.ledger, job_waits, stop)) {
    if (!awake) awake = workshop.keep_awake();
    const std::string& id = lease->job.attempt_id();
    const v1::Job& job = lease->job;
    LogInfo(fmt::format("{}: attempt {} starts, in {}", key, id,
                        job.host_engine().empty() ? job.browser() : job.host_engine()));
    const v1::Report report = RunLease(*lease, runner, device.tether.get(), workshop, stop);
    LogInfo(fmt::format("{}: attempt {} ended: {}", key, id, Summarise(report)));
    if (describer) describer->Update(report.browser());

    const bool wants_job = !device.tether || device.tether->IsReady();
    const auto response = workshop.courier.Deliver(report, wants_job, stop);
    job_waits = response && response->has_next_job();
    workshop.ledger.Release(id);
    if (response) runner.KeepOnlyCachesOf(OpenCampaigns(*response));
    // A computer that has long been left alone would sleep in the moment between two jobs.
    if (!job_waits) awake.reset();
  }
}

}  // namespace paddock::agent
