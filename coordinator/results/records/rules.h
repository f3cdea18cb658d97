// The measuring rules that need only run records, and so hold for imported ones too.
#pragma once

#include <cstdint>
#include <vector>

#include "coordinator/results/diagnosis/diagnosis.h"
#include "coordinator/results/flags.h"
#include "paddock/v1/results.pb.h"

namespace paddock {

inline constexpr double kLeastAgreement = 0.90;
// A generation that ended early, or a check, says nothing if it is shorter than this.
inline constexpr std::uint32_t kFewestTellingTokens = 16;

// Values of `excluded_reason`, beside those in `not_run` and those that are named as their flags.
namespace exclusion {
inline constexpr const char* kAttemptFailed = "attempt_failed";
inline constexpr const char* kInvalidTiming = "invalid_timing";
inline constexpr const char* kLate = "late";
inline constexpr const char* kPending = "pending";
inline constexpr const char* kSuperseded = "superseded";
inline constexpr const char* kWrongTokenCount = "wrong_token_count";
}  // namespace exclusion

// Settles `counted`, `excluded_reason` and `flags` for all of one device's records of a campaign. A
// record that already is not counted stays so. Applying it again changes nothing.
void ApplyRules(std::vector<v1::RunRecord>& records);

// Those of the rules that need no other record. DeviceRuns has the rest.
void JudgeAlone(v1::RunRecord& record);

void RaiseIf(bool raised, const Flag& flag, v1::RunRecord& record);
void Exclude(const char* reason, v1::RunRecord& record);
void MarkFailed(const Diagnosis& diagnosis, v1::RunRecord& record);

}  // namespace paddock
