#include "coordinator/bisect/search.h"

#include <algorithm>
#include <set>
#include <string>

#include "coordinator/bisect/names.h"
#include "coordinator/results/verdicts.h"

namespace paddock {
namespace {

// The commits after `good`, up to and with `bad`.
struct Range {
  std::uint32_t good;
  std::uint32_t bad;
};

// What the steps that follow a confirmation look for.
struct Symptom {
  Regression regression;
  double threshold;
};

class Searcher {
 public:
  explicit Searcher(const v1::Bisect& bisect) : bisect_(bisect) {}

  SearchState Run() && {
    Explain(Regression::kNone, {0, static_cast<std::uint32_t>(bisect_.commits_size() - 1)});
    std::ranges::stable_sort(state_.findings, {}, &v1::BisectFinding::bad);
    return std::move(state_);
  }

 private:
  // Finds the first commit of the range that is worse than its start, and then any others.
  void Explain(Regression sought, Range range) {
    if (AreAlike(range.good, range.bad)) return;
    const v1::BisectStep* confirmed = Ask(StepPurpose::kConfirm, {sought, 0}, range);
    if (confirmed == nullptr || OutcomeOf(*confirmed) == StepOutcome::kGood) return;
    if (OutcomeOf(*confirmed) != StepOutcome::kBad) {
      Report(Regression::kNone, range, "its ends could not be compared: " + confirmed->reason());
      return;
    }
    // Half of a small slowdown is as far from it as from none. A large one may be several.
    const double loss = LossOf(*confirmed);
    Symptom symptom = {RegressionOf(*confirmed), confirmed->threshold()};
    if (symptom.regression == Regression::kSlower && loss > symptom.threshold) {
      symptom.threshold = std::min(symptom.threshold, loss / 2);
    }
    const Range found = Locate(symptom, range);

    // A failure hides all that comes after it. Wrong output may hide a slowdown, or make up for
    // one.
    if (symptom.regression == Regression::kFails) {
      Explain(Regression::kNone, {range.good, found.good});
      return;
    }
    if (symptom.regression == Regression::kInconsistent) {
      Explain(Regression::kSlower, {range.good, found.good});
    }
    Explain(Regression::kSlower, {found.bad, range.bad});
  }

  // Reports what it finds, and gives the narrowest range that it came to.
  Range Locate(Symptom symptom, Range whole) {
    Range left = whole;
    std::set<std::uint32_t> skipped;
    while (const std::optional<std::uint32_t> middle = MiddleOf(left, skipped)) {
      if (AreAlike(*middle, left.good) || AreAlike(*middle, left.bad)) {
        (AreAlike(*middle, left.good) ? left.good : left.bad) = *middle;
        continue;
      }
      const v1::BisectStep* step = Ask(StepPurpose::kNarrow, symptom, {whole.good, *middle});
      if (step == nullptr) return left;
      if (OutcomeOf(*step) == StepOutcome::kUndecided) {
        Report(symptom.regression, left, "a commit in it could not be decided: " + step->reason());
        return left;
      }
      if (OutcomeOf(*step) == StepOutcome::kSkipped) {
        skipped.insert(*middle);
      } else {
        (OutcomeOf(*step) == StepOutcome::kGood ? left.good : left.bad) = *middle;
      }
    }
    Verify(symptom, whole, left);
    return left;
  }

  // The steps that chose the suspect overstate its effect, and one of them may have been wrong.
  void Verify(Symptom symptom, Range whole, Range suspect) {
    const v1::BisectStep* step = Ask(StepPurpose::kVerify, symptom, suspect);
    if (step == nullptr) return;
    if (OutcomeOf(*step) == StepOutcome::kBad) {
      Report(symptom.regression, suspect,
             suspect.bad == suspect.good + 1 ? ""
                                             : "the commits before its last don't build, or fail");
      return;
    }
    const Range wider = {whole.good, suspect.bad};
    if (suspect.good != whole.good) step = Ask(StepPurpose::kVerify, symptom, wider);
    if (step == nullptr || OutcomeOf(*step) == StepOutcome::kGood) return;
    if (OutcomeOf(*step) == StepOutcome::kBad) {
      Report(symptom.regression, wider, "no one commit was shown to cause it");
    } else {
      Report(Regression::kNone, wider, "its ends could not be compared: " + step->reason());
    }
  }

  // Null where the step is still to be run. No later one is then asked.
  const v1::BisectStep* Ask(StepPurpose purpose, Symptom symptom, Range pair) {
    if (state_.next) return nullptr;
    if (asked_ < bisect_.steps_size() && OutcomeOf(bisect_.steps(asked_)) != StepOutcome::kNone) {
      return &bisect_.steps(asked_++);
    }
    v1::BisectStep& step = state_.next.emplace();
    step.set_purpose(WireName(purpose));
    step.set_sought(WireName(symptom.regression));
    step.set_threshold(symptom.threshold);
    step.set_baseline(pair.good);
    step.set_commit(pair.bad);
    return nullptr;
  }

  // With no reason, it blames the range's one commit.
  void Report(Regression regression, Range range, const std::string& reason) {
    v1::BisectFinding& finding = state_.findings.emplace_back();
    finding.set_regression(WireName(regression));
    finding.set_good(range.good);
    finding.set_bad(range.bad);
    finding.set_good_commit(CommitAt(bisect_, range.good).id());
    finding.set_bad_commit(CommitAt(bisect_, range.bad).id());
    finding.set_culprit(reason.empty());
    finding.set_reason(reason);
    finding.set_step(asked_ - 1);
  }

  [[nodiscard]] bool AreAlike(std::uint32_t one, std::uint32_t other) const {
    const std::string& engine = CommitAt(bisect_, one).engine();
    return one == other || (!engine.empty() && engine == CommitAt(bisect_, other).engine());
  }

  // Of those inside the range that may be measured, the nearest to its middle.
  [[nodiscard]] std::optional<std::uint32_t> MiddleOf(
      Range range, const std::set<std::uint32_t>& skipped) const {
    const auto distance = [&](std::uint32_t index) {
      return std::max(index - range.good, range.bad - index);
    };
    std::optional<std::uint32_t> nearest;
    for (std::uint32_t index = range.good + 1; index < range.bad; ++index) {
      if (CommitAt(bisect_, index).unbuildable() || skipped.contains(index)) continue;
      if (!nearest || distance(index) < distance(*nearest)) nearest = index;
    }
    return nearest;
  }

  const v1::Bisect& bisect_;
  int asked_ = 0;
  SearchState state_;
};

}  // namespace

SearchState Search(const v1::Bisect& bisect) { return Searcher(bisect).Run(); }

std::vector<std::uint32_t> CommitsAhead(v1::Bisect bisect) {
  v1::BisectStep& last = *bisect.mutable_steps()->rbegin();
  last.set_regression(last.sought().empty() ? WireName(Regression::kSlower) : last.sought());
  std::vector<std::uint32_t> commits;
  for (const StepOutcome outcome : {StepOutcome::kBad, StepOutcome::kGood}) {
    last.set_outcome(WireName(outcome));
    const std::optional<v1::BisectStep> next = Search(bisect).next;
    if (next && CommitAt(bisect, next->commit()).engine().empty())
      commits.push_back(next->commit());
  }
  return commits;
}

}  // namespace paddock
