#pragma once

#include <optional>
#include <stop_token>

#include "paddock/v1/agent.pb.h"

namespace paddock::agent {

// A job that the agent holds, until its report is delivered.
struct Lease {
  v1::Job job;
  // Asked to stop when the lease is revoked.
  std::stop_source interruption;
};

// What came of a report.
struct Delivery {
  // Nothing where it was refused, or is left for the agent's next run.
  std::optional<v1::SubmitReportResponse> acknowledgement;
  // It must be run, or reported as interrupted.
  std::optional<Lease> next;
};

}  // namespace paddock::agent
