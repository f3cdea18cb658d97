#pragma once

#include <optional>
#include <stop_token>

#include "agent/connection/lab_calls.h"
#include "agent/connection/spool.h"

namespace paddock::agent {

// Gets reports to the coordinator. Thread-safe for different attempts.
class ReportUploader {
 public:
  ReportUploader(Spool& spool, LabCalls& lab) : spool_(spool), lab_(lab) {}

  // Spools the report, and tries until it is acknowledged or finally refused, or for 3 s more
  // after a stop. Returns the acknowledgement, if there was one. After a stop, no job is wanted.
  std::optional<v1::SubmitReportResponse> Deliver(const v1::Report& report, bool wants_job,
                                                  const std::stop_token& stop);

 private:
  bool TrySpool(const v1::Report& report, bool is_first_try);

  Spool& spool_;
  LabCalls& lab_;
};

}  // namespace paddock::agent
