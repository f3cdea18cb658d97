// Names the cause of a failure: from evidence first, and from text last.
#pragma once

#include <optional>
#include <string>

#include "coordinator/campaign/spec/job.h"
#include "coordinator/results/causes.h"
#include "paddock/v1/campaign.pb.h"
#include "paddock/v1/report.pb.h"

namespace paddock {

struct Diagnosis {
  const Cause* cause = &cause::kUnknown;
  std::string message;
  // The lab's own faults are retried. The rest are results.
  bool lab_fault = false;

  [[nodiscard]] std::string Line() const { return cause->name + (": " + message); }
};

// Empty where the attempt did all its work on the backend that it was to use.
std::optional<Diagnosis> Diagnose(const v1::Campaign& campaign, const Job& job,
                                  const v1::Report& report);

// For a failure of which only words are left. `cause` is null where they must give that too.
Diagnosis DiagnoseMessage(const std::string& message, const Cause* cause = nullptr);

// Whether the report proves that its work was done on the backend that it was to use.
bool RanOnItsBackend(const v1::Campaign& campaign, const Job& job, const v1::Report& report);

// Whether so long passed between two jobs of a round, its cooldown apart, that they were not
// measured side by side. Both times are the agent's.
bool SplitsRound(const v1::Report& previous, const v1::Report& report);

}  // namespace paddock
