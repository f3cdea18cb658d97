// Whether an arm's output is right, from how its tokens agree with a reference's.
#pragma once

#include <map>
#include <string>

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

  bool operator==(const Agreement&) const = default;
};

inline Agreement AgreementOf(const v1::RunRecord& record) {
  return {.rate = record.agreement_rate(), .wrong_token_rate = record.wrong_token_rate()};
}

// The fields of a run record that one finished check of so many tokens fills, on that device.
v1::RunRecord FindingOf(Pass pass, const v1::Report& report, int tokens, const std::string& device);

// For a record that has margins and no scale for them.
double GuessWrongTokenRate(const v1::RunRecord& record);

using AgreementByBuild = std::map<std::string, Agreement>;

// An arm is checked once, and the finding is about all of its runs, but for those of another build.
void ShareAgreement(const AgreementByBuild& worst_by_build, const v1::Subject& subject,
                    v1::RunRecord& run);

}  // namespace paddock
