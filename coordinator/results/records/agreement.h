// Whether an arm's output is right, from how its tokens agree with a reference's.
#pragma once

#include <string>
#include <vector>

#include "coordinator/campaign/spec/pass.h"
#include "paddock/v1/report.pb.h"
#include "paddock/v1/results.pb.h"

namespace paddock {

struct Agreement {
  double rate = 1;
  double wrong_token_rate = 0;

  [[nodiscard]] bool IsInconsistent() const;
  [[nodiscard]] bool IsWorseThan(const Agreement& other) const;
  // "same", "near_ties", "borderline", "systematic_error" or "broken".
  [[nodiscard]] const char* Reading() const;
};

inline Agreement AgreementOf(const v1::RunRecord& record) {
  return {.rate = record.agreement_rate(), .wrong_token_rate = record.wrong_token_rate()};
}

// The fields of a run record that one finished check of so many tokens fills, on that device.
v1::RunRecord FindingOf(Pass pass, const v1::Report& report, int tokens, const std::string& device);

// An arm is checked once, and the finding is about all of its runs, but for those of another build.
// This takes all of one device's records of a campaign.
void ShareAgreement(std::vector<v1::RunRecord>& records);

}  // namespace paddock
