#include "agent/worker.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include "agent/log.h"
#include "agent/runner/runner.h"

namespace paddock::agent {
namespace {

v1::Report RunLease(Lease& lease, Runner& runner, Ledger& ledger, const std::stop_token& stop) {
  const std::stop_callback pass_on_stop(stop, [&] { lease.interruption.request_stop(); });
  const auto on_phase = [&](const v1::PhaseStart& phase) {
    ledger.StartPhase(lease.job.attempt_id(), phase);
  };
  v1::Report report = runner.Run(lease.job, on_phase, lease.interruption.get_token());
  if (report.ending() == v1::ENDING_INTERRUPTED) {
    report.set_ending_detail(stop.stop_requested() ? "the agent was told to stop"
                                                   : "the coordinator revoked the lease");
  }
  return report;
}

std::string Summarise(const v1::Report& report) {
  const std::string ending = v1::Ending_Name(report.ending());
  const std::string& detail =
      report.has_page_failure() ? report.page_failure().message() : report.ending_detail();
  return fmt::format("{}, runs: {}{}{}", absl::AsciiStrToLower(ending.substr(ending.find('_') + 1)),
                     report.runs_size(), detail.empty() ? "" : "; ", detail);
}

// Returns whether the browser was upgraded since it was described.
bool UpdateVersion(const v1::BrowserRecord& seen, v1::DeviceDescription& description) {
  for (v1::InstalledBrowser& browser : *description.mutable_browsers()) {
    if (browser.name() != seen.name() || seen.version().empty()) continue;
    return std::exchange(*browser.mutable_version(), seen.version()) != seen.version();
  }
  return false;
}

}  // namespace

void Work(Device device, const Workshop& workshop, const std::stop_token& stop) {
  const std::string key = device.description.key();
  Runner runner(device, workshop.artifacts, workshop.site);
  while (std::optional<Lease> lease = workshop.ledger.AwaitJob(key, stop)) {
    const std::string& id = lease->job.attempt_id();
    LogInfo(fmt::format("{}: attempt {} starts, in {}", key, id, lease->job.browser()));
    const v1::Report report = RunLease(*lease, runner, workshop.ledger, stop);
    LogInfo(fmt::format("{}: attempt {} ended: {}", key, id, Summarise(report)));

    const auto response = workshop.courier.Deliver(report, stop);
    workshop.ledger.Release(id);
    if (response) {
      const auto& open = response->open_campaign_keys();
      runner.KeepOnlyCachesOf({open.begin(), open.end()});
    }
    if (UpdateVersion(report.browser(), device.description)) {
      workshop.ledger.Describe(device.description);
    }
  }
}

}  // namespace paddock::agent
