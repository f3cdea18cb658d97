#include "agent/connection/report_uploader.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "agent/base/log.h"

namespace paddock::agent {
namespace {

// Long enough for the largest report on a slow line. A dead connection is noticed sooner.
constexpr std::chrono::minutes kCallLimit{10};
constexpr std::chrono::seconds kLimitAfterStop{3};
constexpr Clock::duration kFirstRetryDelay = std::chrono::milliseconds(100);
constexpr Clock::duration kRetryDelayCeiling = std::chrono::seconds(10);

}  // namespace

std::optional<v1::SubmitReportResponse> ReportUploader::Deliver(const v1::Report& report,
                                                                bool wants_job,
                                                                const std::stop_token& stop) {
  const std::string& id = report.attempt_id();
  v1::SubmitReportRequest request;
  *request.mutable_report() = report;
  bool spooled = false;
  std::stop_token heeded_stop = stop;
  Clock::time_point give_up = kNever;
  Clock::duration delay = kFirstRetryDelay;
  std::string last_failure;
  for (bool is_first_try = true; Clock::now() < give_up; is_first_try = false) {
    // With a full disk the report goes from memory, and each try looks for room again.
    spooled = spooled || TrySpool(report, is_first_try);
    if (heeded_stop.stop_requested()) {
      heeded_stop = {};
      give_up = Clock::now() + kLimitAfterStop;
      delay = kFirstRetryDelay;
    }
    request.set_wants_job(wants_job && !stop.stop_requested());
    try {
      v1::SubmitReportResponse response =
          lab_.Submit(request, std::min(give_up, Clock::now() + kCallLimit), heeded_stop);
      spool_.Remove(id);
      return response;
    } catch (const Error& error) {
      if (IsFinalRefusal(error)) {
        LogWarning(fmt::format(
            "the coordinator refused the report of attempt {}: {}; {}", id, error.what(),
            spooled ? "it is kept as " + spool_.SetAside(id).string() : "it could not be kept"));
        return std::nullopt;
      }
      if (!stop.stop_requested() && std::exchange(last_failure, error.what()) != error.what()) {
        LogWarning(fmt::format("can't report attempt {} yet: {}", id, error.what()));
      }
    }
    SleepFor(std::min(delay, give_up - Clock::now()), heeded_stop);
    delay = std::min(2 * delay, kRetryDelayCeiling);
  }
  LogWarning(fmt::format("the report of attempt {} {}", id,
                         spooled ? "will be sent when the agent next runs"
                                 : "is lost: it could be neither sent nor spooled"));
  return std::nullopt;
}

bool ReportUploader::TrySpool(const v1::Report& report, bool is_first_try) {
  try {
    spool_.Add(report);
    return true;
  } catch (const std::exception& error) {
    if (is_first_try) {
      LogWarning(fmt::format("can't spool a report, so it is only in memory: {}", error.what()));
    }
    return false;
  }
}

}  // namespace paddock::agent
