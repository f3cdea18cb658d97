// Live progress on standard error.
#pragma once

#include <chrono>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "coordinator/cli/views/terminal.h"
#include "paddock/v1/lab.pb.h"

namespace paddock {

void ShowTransfer(const v1::Transfer& transfer, LiveLines& lines);

// On a terminal, the results so far and what each device is doing. In a log, a line for each job,
// each new result or failure and each new reason to wait, at a rate that does not grow with the
// number of devices.
class ProgressView {
 public:
  using Clock = std::chrono::steady_clock;

  void Show(const v1::WatchCampaignResponse& progress, Clock::time_point now = Clock::now());

 private:
  struct LoggedWait {
    // Empty once nobody waits for it.
    std::string who;
    Clock::time_point quiet_until;
  };

  void LogJobs(const v1::WatchCampaignResponse& progress, Clock::time_point now);
  void LogWaits(const v1::WatchCampaignResponse& progress, Clock::time_point now);
  void LogStanding(const v1::WatchCampaignResponse& progress, Clock::time_point now);

  LiveLines lines_;
  Clock::time_point jobs_quiet_until_;
  Clock::time_point results_quiet_until_;
  std::vector<std::string> logged_results_;
  std::set<std::string> logged_failures_;
  // By reason.
  std::map<std::string, LoggedWait> waits_;
};

}  // namespace paddock
