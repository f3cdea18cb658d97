#include "coordinator/results/records/agreement.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>
#include <tuple>
#include <utility>

#include "coordinator/results/records/rules.h"

namespace paddock {
namespace {

constexpr int kMaxMargins = 128;
// Of the logits' standard deviation. Rounding moves them by far less, and a broken kernel by more.
constexpr double kNearTieShare = 0.25;
// Where that deviation is not known. It is 3 to 4 in a trained model.
constexpr double kNearTieMargin = 0.5;
constexpr double kRounding = 1e-9;

// A reader soon expects what a broken engine keeps repeating, and objects only as it begins. This
// gives where a sample goes into a loop by a choice that no sound engine makes, or else its end.
int StartOfWrongLoop(const v1::ForcedDecoding& forced) {
  constexpr std::size_t kMostTokensInLoop = 8;
  constexpr std::ptrdiff_t kLeastTurns = 3;
  constexpr std::ptrdiff_t kLeastPositions = 8;
  const int end = forced.margins_size();
  int start = end;
  std::set<std::int32_t> expected;
  for (int position = end - 1; position >= 0 && expected.size() <= kMostTokensInLoop; --position) {
    const bool loops =
        end - position > std::max(kLeastPositions, kLeastTurns * std::ssize(expected));
    if (loops && forced.margins(position) > forced.logit_deviations(position)) start = position;
    expected.insert(forced.top_token_ids(position));
  }
  return start;
}

}  // namespace

bool Agreement::IsInconsistent() const {
  return wrong_token_rate > 0.10 + kRounding || (rate < kLeastAgreement && wrong_token_rate > 0.03);
}

bool Agreement::IsWorseThan(const Agreement& other) const {
  return std::tuple(IsInconsistent(), wrong_token_rate, -rate) >
         std::tuple(other.IsInconsistent(), other.wrong_token_rate, -other.rate);
}

const char* Agreement::Reading() const {
  if (IsInconsistent()) return rate > 0 ? "systematic_error" : "broken";
  if (rate >= 1) return "same";
  return wrong_token_rate <= 0.05 + kRounding ? "near_ties" : "borderline";
}

double GuessWrongTokenRate(const v1::RunRecord& record) {
  const auto& margins = record.disagreement_margins();
  const double differing = 1 - record.agreement_rate();
  // Logits that have all become alike have small margins too.
  if (margins.empty() || differing > 0.5) return differing;
  const auto large =
      std::ranges::count_if(margins, [](double margin) { return margin >= kNearTieMargin; });
  return differing * static_cast<double>(large) / margins.size();
}

v1::RunRecord FindingOf(Pass pass, const v1::Report& report, int tokens,
                        const std::string& device) {
  const bool of_sample = RoleOf(pass).run_by_reference;
  const v1::ForcedDecoding& forced = report.forced_decoding();
  const int positions = forced.margins_size();
  const bool scaled = forced.logit_deviations_size() == positions;
  v1::RunRecord finding;
  int agreed = 0;
  int wrong = 0;
  const int loop = of_sample && scaled ? StartOfWrongLoop(forced) : positions;
  for (int position = 0; position < positions; ++position) {
    const double margin = forced.margins(position);
    if (of_sample ? margin == 0
                  : forced.top_token_ids(position) == report.baseline().token_ids(position)) {
      ++(position < loop ? agreed : wrong);
      continue;
    }
    const bool near_tie = scaled && margin < kNearTieShare * forced.logit_deviations(position);
    if (!near_tie || position >= loop) ++wrong;
    if (!finding.has_first_disagreement()) finding.set_first_disagreement(position);
    if (finding.disagreement_margins_size() < kMaxMargins && std::isfinite(margin)) {
      finding.add_disagreement_margins(margin);
    }
  }
  // A broken engine may write tokens that have no text. What its sample lacks of this is wrong.
  const int expected = std::max({positions, tokens / 4, 1});
  wrong += expected - positions;
  finding.set_agreement_rate(1.0 * agreed / expected);
  finding.set_wrong_token_rate(scaled ? 1.0 * wrong / expected : GuessWrongTokenRate(finding));
  finding.set_checked_against(ReferenceName(RoleOf(pass).reference));
  finding.set_baseline_device(of_sample ? device : report.baseline().device());
  finding.set_consistency_attempt_id(report.attempt_id());
  RaiseIf(finding.baseline_device() != device, flag::kBorrowedBaseline, finding);
  return finding;
}

void ShareAgreement(const AgreementByBuild& worst_by_build, const v1::Subject& subject,
                    v1::RunRecord& run) {
  const std::string& own = subject.build_type();
  std::optional<Agreement> worst;
  for (const auto& [build, finding] : worst_by_build) {
    const bool applies = build == own || build.empty() || own.empty();
    if (applies && (!worst || finding.IsWorseThan(*worst))) worst = finding;
  }
  if (!worst) {
    RaiseIf(subject.backend() == "webgpu", flag::kConsistencyUnavailable, run);
    return;
  }
  if (!run.has_agreement_rate()) {
    run.set_agreement_rate(worst->rate);
    run.set_wrong_token_rate(worst->wrong_token_rate);
  }
  RaiseIf(worst->IsInconsistent(), flag::kInconsistent, run);
}

}  // namespace paddock
