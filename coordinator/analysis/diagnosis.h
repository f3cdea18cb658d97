// Names the cause of a failure from a report's evidence.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "coordinator/scheduler/lane.h"
#include "paddock/v1/campaign.pb.h"
#include "paddock/v1/report.pb.h"

namespace paddock {

struct Diagnosis {
  // An `error_cause`.
  std::string_view cause;
  std::string message;
  // The lab's own faults are retried. The rest are results.
  bool lab_fault = false;
};

// Empty where the attempt made all its runs on the backend that its arm names.
std::optional<Diagnosis> Diagnose(const v1::Campaign& campaign, const v1::Arm& arm,
                                  const v1::Report& report);

// Whether the report proves that its runs were made on the backend that the arm names.
bool RanOnItsBackend(const v1::Campaign& campaign, const v1::Arm& arm, const v1::Report& report);

// The `error_category` of a cause.
std::string_view CategoryOf(std::string_view cause);

// What the scheduler is to make of an attempt.
Outcome OutcomeOf(const std::optional<Diagnosis>& diagnosis);

// "decode" for PHASE_DECODE.
std::string PhaseName(v1::Phase phase);

}  // namespace paddock
