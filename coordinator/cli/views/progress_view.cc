#include "coordinator/cli/views/progress_view.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "coordinator/cli/views/phrases.h"
#include "coordinator/cli/views/standing_view.h"
#include "coordinator/results/states.h"
#include "proto/base/quantities.h"

namespace paddock {
namespace {

// The least time between two lines of a log about one thing.
constexpr std::chrono::seconds kQuietTime{10};

struct Waiters {
  std::vector<std::string> named;
  std::size_t unnamed = 0;
};

double Fraction(std::uint64_t done, std::uint64_t total) {
  return static_cast<double>(done) / static_cast<double>(std::max<std::uint64_t>(total, 1));
}

// Empty for a device that is getting on with a job.
std::string WaitingFor(const v1::DeviceActivity& activity) {
  if (!activity.has_job()) return activity.waiting_for();
  if (activity.phase().phase() == v1::PHASE_WAIT)
    return "another job, or a build or download, on this computer";
  if (activity.phase().phase() == v1::PHASE_THERMAL_GATE) return "the device to cool, up to 5 min";
  if (activity.phase().phase() == v1::PHASE_QUIET_GATE)
    return "other programs to leave the computer quiet";
  return "";
}

std::string Doing(const v1::DeviceActivity& activity, bool with_phase) {
  const std::string wait = WaitingFor(activity);
  if (!activity.has_job()) return fmt::format("{}: waiting for {}", activity.device(), wait);
  std::string phase;
  if (with_phase) {
    phase = wait.empty() ? WireName(activity.phase().phase()) : "waiting for " + wait;
    if (activity.phase().run() > 0) phase += fmt::format(" of run {}", activity.phase().run());
  }
  const v1::PlannedJob& job = activity.job();
  const std::string task = job.check().empty()
                               ? fmt::format("{}, round {}", job.workload(), job.round())
                               : fmt::format("check, {} pass", job.check());
  return fmt::format("{}: {}, {}{}{}", activity.device(), task, phase, phase.empty() ? "" : ", ",
                     job.arm());
}

std::string Outlook(const v1::WatchCampaignResponse& progress) {
  if (CampaignStatusOf(progress) != CampaignStatus::kRunning) return progress.state();
  if (!progress.has_time_left()) return "time left unknown while a device waits";
  return fmt::format("about {} left{}", FormatDuration(FromProto(progress.time_left())),
                     progress.auto_rounds() ? " in these rounds" : "");
}

std::string Summary(const v1::WatchCampaignResponse& progress) {
  return fmt::format("{}/{} jobs, {}", progress.jobs_done(),
                     progress.jobs_done() + progress.jobs_left(), Outlook(progress));
}

std::vector<std::string> Screen(const v1::WatchCampaignResponse& progress) {
  const double done = Fraction(progress.jobs_done(), progress.jobs_done() + progress.jobs_left());
  std::vector<std::string> lines = {fmt::format("{} {}", ProgressBar(done), Summary(progress))};
  // These come first, as a low window cuts the list short.
  constexpr std::size_t kResultsShown = 6;
  constexpr int kFailuresShown = 3;
  for (const std::string& line : ResultLines(progress) | std::views::take(kResultsShown))
    lines.push_back(line);
  for (const v1::FailureRow& row : progress.failures() | std::views::take(kFailuresShown)) {
    lines.push_back(FailureLine(row));
  }
  for (const v1::DeviceGroup& group : progress.other_devices()) {
    lines.push_back(fmt::format(
        "{} not listed below: {}", FormatCount(group.devices(), "device"),
        group.waiting_for().empty() ? "running jobs" : "waiting for " + group.waiting_for()));
  }
  for (const v1::DeviceActivity& activity : progress.devices()) {
    lines.push_back(Doing(activity, /*with_phase=*/true));
  }
  return lines;
}

}  // namespace

void ShowTransfer(const v1::Transfer& transfer, LiveLines& lines) {
  constexpr int kLogLinesPerFile = 4;
  const double fraction = Fraction(transfer.done_bytes(), transfer.total_bytes());
  const std::string line =
      fmt::format("{} {:3.0f}% of {}  {}", ProgressBar(fraction), 100 * fraction,
                  FormatSize(transfer.total_bytes()), transfer.name());
  if (lines.on_terminal()) {
    lines.Show({line});
  } else {
    lines.Log(fmt::format("{} {}", transfer.name(), static_cast<int>(fraction * kLogLinesPerFile)),
              line);
  }
}

void ProgressView::Show(const v1::WatchCampaignResponse& progress, Clock::time_point now) {
  if (lines_.on_terminal()) {
    lines_.Show(Screen(progress));
  } else {
    LogStanding(progress, now);
    LogJobs(progress, now);
    LogWaits(progress, now);
  }
}

void ProgressView::LogStanding(const v1::WatchCampaignResponse& progress, Clock::time_point now) {
  for (const v1::FailureRow& row : progress.failures()) {
    if (logged_failures_.insert(FailureLine(row)).second) Say(FailureLine(row));
  }
  if (now < results_quiet_until_) return;
  const std::vector<std::string> before = std::exchange(logged_results_, ResultLines(progress));
  for (const std::string& line : logged_results_) {
    if (std::ranges::count(before, line) > 0) continue;
    Say(line);
    if (progress.devices_size() > 1) results_quiet_until_ = now + kQuietTime;
  }
}

void ProgressView::LogJobs(const v1::WatchCampaignResponse& progress, Clock::time_point now) {
  std::string job;
  if (progress.devices_size() > 1) {
    if (now < jobs_quiet_until_) return;
    jobs_quiet_until_ = now + kQuietTime;
  } else if (progress.devices_size() == 1 && progress.devices(0).has_job()) {
    job = "; " + Doing(progress.devices(0), /*with_phase=*/false);
  }
  lines_.Log(fmt::format("{} {}{}", progress.jobs_done(), progress.state(), job),
             Summary(progress) + job);
}

void ProgressView::LogWaits(const v1::WatchCampaignResponse& progress, Clock::time_point now) {
  std::map<std::string, Waiters> by_reason;
  for (const v1::DeviceActivity& activity : progress.devices()) {
    by_reason[WaitingFor(activity)].named.push_back(activity.device());
  }
  for (const v1::DeviceGroup& group : progress.other_devices()) {
    by_reason[group.waiting_for()].unnamed += group.devices();
  }
  by_reason.erase("");

  for (const auto& [reason, waiters] : by_reason) {
    const std::string who = NameAFew(waiters.named, waiters.unnamed);
    LoggedWait& logged = waits_[reason];
    if (who == logged.who || now < logged.quiet_until) continue;
    Say(fmt::format("{}: waiting for {}", who, reason));
    logged = {.who = who, .quiet_until = now + kQuietTime};
  }
  for (auto& [reason, logged] : waits_) {
    if (!by_reason.contains(reason)) logged.who.clear();
  }
  std::erase_if(waits_, [&](const auto& wait) {
    return wait.second.who.empty() && now >= wait.second.quiet_until;
  });
}

}  // namespace paddock
