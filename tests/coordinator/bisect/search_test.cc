// Bisects of made-up histories. docs/benchmarks.md has the figures that these print.
#include "coordinator/bisect/search.h"

#include <iostream>
#include <set>

#include "coordinator/bisect/names.h"
#include "coordinator/bisect/steps.h"
#include "tests/coordinator/open_rounds.h"

namespace paddock {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr std::uint32_t kNowhere = 1000;

struct History {
  std::uint32_t commits = 32;
  // What each commit does to the speed.
  std::map<std::uint32_t, double> gains;
  std::uint32_t wrong_from = kNowhere;
  std::set<std::uint32_t> failing;
  // From there on, 30% of jobs fail.
  std::uint32_t flaky_from = kNowhere;
  std::set<std::uint32_t> unbuildable;
  int most_rounds = 100;

  [[nodiscard]] double SpeedAt(std::uint32_t commit) const {
    double speed = 1;
    for (const auto& [at, gain] : gains) speed *= at <= commit ? gain : 1;
    return speed;
  }
};

class BisectSearch : public testing::Test {
 protected:
  // The rounds that the step's campaign asks for, until the arm has failed twice in a row.
  v1::Comparison MeasureFlaky(const History& history, const v1::BisectStep& step) {
    v1::Bisect with_step = bisect_;
    *with_step.add_steps() = step;
    const auto overrides = CampaignOfStep(with_step, {}).overrides();
    const int rounds = std::ranges::count(overrides, "rounds=30") > 0 ? 30 : 3;
    const auto run = [&](std::uint32_t commit) {
      std::uint32_t measured = 0;
      std::uint32_t failed = 0;
      for (int round = 0, streak = 0; round < rounds && streak < 2; ++round) {
        streak = commit >= history.flaky_from && chance_.Uniform() < 0.3 ? streak + 1 : 0;
        ++(streak > 0 ? failed : measured);
      }
      return std::pair(measured, failed);
    };
    const auto [measured, failed] = run(step.commit());
    v1::Comparison row;
    row.set_n(measured);
    row.set_failures(failed);
    row.set_baseline_failures(run(step.baseline()).second);
    if (failed > 0) row.add_error_causes("timeout");
    if (measured > 0) row.set_ratio(1);
    row.set_outcome(failed > row.baseline_failures() ? "undecided" : "pass");
    if (failed > 0 && row.baseline_failures() == 0) {
      row.set_outcome("regression");
      row.set_regression("fails");
    }
    return row;
  }

  std::vector<v1::Comparison> Measure(const History& history, const v1::BisectStep& step) {
    if (history.flaky_from != kNowhere) return {MeasureFlaky(history, step)};
    const double gain = history.SpeedAt(step.commit()) / history.SpeedAt(step.baseline());
    const bool by_speed = step.sought().empty() || step.sought() == "slower";
    std::vector<v1::Comparison> rows = RunUntilDecided(
        rates_(), gain, chance_.Uniform() < 0.5 ? 0 : 1, by_speed ? history.most_rounds : 3,
        step.threshold() > 0 ? step.threshold() : 0.05);
    const bool wrong = step.sought() != "slower" && step.baseline() < history.wrong_from &&
                       history.wrong_from <= step.commit();
    if (const bool fails = history.failing.contains(step.commit()); fails || wrong) {
      if (fails) rows.at(0).set_n(0);
      rows.at(0).set_outcome("regression");
      rows.at(0).set_regression(fails ? "fails" : "inconsistent");
    }
    return rows;
  }

  // Gives each finding as "KIND COMMIT" or "KIND GOOD..BAD".
  std::vector<std::string> Run(const History& history) {
    bisect_.Clear();
    for (std::uint32_t commit = 0; commit <= history.commits; ++commit) bisect_.add_commits();
    SearchState state;
    while ((state = Search(bisect_)).next) {
      if (history.unbuildable.contains(state.next->commit())) {
        bisect_.mutable_commits(static_cast<int>(state.next->commit()))->set_unbuildable(true);
        continue;
      }
      SettleStep(Measure(history, *state.next), *state.next);
      *bisect_.add_steps() = *state.next;
    }
    std::vector<std::string> found;
    found.reserve(state.findings.size());
    for (const v1::BisectFinding& finding : state.findings) {
      found.push_back(finding.culprit() ? fmt::format("{} {}", finding.regression(), finding.bad())
                                        : fmt::format("{} {}..{}", finding.regression(),
                                                      finding.good(), finding.bad()));
    }
    return found;
  }

  Simulation chance_;
  std::function<JobRates()> rates_ = [this] { return RatesWith({.deviation = 0.003}, chance_); };
  v1::Bisect bisect_;
};

TEST_F(BisectSearch, StopsAtOnceWhereNothingIsConfirmed) {
  EXPECT_THAT(Run({.gains = {{9, 1.2}}}), IsEmpty());
  EXPECT_EQ(bisect_.steps_size(), 1);
}

TEST_F(BisectSearch, VerifiesEachCulpritAgainstItsParent) {
  for (const std::uint32_t at : {1, 2, 16, 31, 32}) {
    EXPECT_THAT(Run({.gains = {{at, 0.9}}}), ElementsAre(fmt::format("slower {}", at)));
    const auto verifying = std::ranges::find(bisect_.steps(), "verify", &v1::BisectStep::purpose);
    EXPECT_EQ(verifying->baseline() + 1, verifying->commit());
    EXPECT_LE(bisect_.steps_size(), 8);
  }
}

TEST_F(BisectSearch, FindsSeveralOfEveryKind) {
  EXPECT_THAT(Run({.gains = {{5, 0.9}, {6, 0.8}, {27, 0.92}}}),
              ElementsAre("slower 5", "slower 6", "slower 27"));
  // The wrong kernel is so fast that the ends show no slowdown.
  EXPECT_THAT(
      Run({.gains = {{4, 0.9}, {12, 1.5}, {25, 0.9}}, .wrong_from = 12, .unbuildable = {8, 16}}),
      ElementsAre("slower 4", "inconsistent 12", "slower 25"));
  EXPECT_THAT(Run({.gains = {{3, 0.9}}, .wrong_from = 20, .failing = {30, 31, 32}}),
              ElementsAre("slower 3", "inconsistent 20", "fails 30"));
}

TEST_F(BisectSearch, SkipsACommitThatFailsOnTheWayToAnother) {
  EXPECT_THAT(Run({.gains = {{21, 0.9}}, .failing = {15, 16, 17}}), ElementsAre("slower 21"));
}

TEST_F(BisectSearch, GivesARangeAndNoGuessWhereItCantDecide) {
  EXPECT_THAT(Run({.gains = {{11, 0.9}}, .unbuildable = {9, 10}}), ElementsAre("slower 8..11"));
  History gradual;
  for (std::uint32_t commit = 1; commit <= 8; ++commit) gradual.gains[commit] = 0.985;
  EXPECT_THAT(Run(gradual), ElementsAre("slower 0..4", testing::StartsWith("slower 4..")));
  rates_ = [&] { return RatesWith({.deviation = 0.2}, chance_); };
  EXPECT_THAT(Run({.gains = {{11, 0.9}}, .most_rounds = 4}), ElementsAre(" 0..32"));
}

TEST_F(BisectSearch, MeasuresNoCommitThatIsBuiltLikeAnother) {
  for (const char* engine : {"old", "old", "old", "new", "new"})
    bisect_.add_commits()->set_engine(engine);
  v1::BisectStep& confirmed = *bisect_.add_steps() = *Search(bisect_).next;
  SettleStep(Measure({.gains = {{3, 0.9}}}, confirmed), confirmed);
  const v1::BisectStep next = *Search(bisect_).next;
  EXPECT_EQ(std::tuple(next.purpose(), next.baseline(), next.commit()), std::tuple("verify", 2, 3));
}

TEST_F(BisectSearch, BuildsAheadWhatEitherOutcomeWouldNeed) {
  Run({.gains = {{11, 0.9}}});
  bisect_.mutable_steps()->DeleteSubrange(2, bisect_.steps_size() - 2);
  bisect_.mutable_steps(1)->clear_outcome();
  EXPECT_THAT(CommitsAhead(bisect_), ElementsAre(8, 24));
}

TEST_F(BisectSearch, SeldomNamesAWrongCommitForAFailureThatComesNowAndThen) {
  int right = 0;
  int wrong = 0;
  for (std::uint32_t bisect = 0; bisect < 400; ++bisect) {
    const std::uint32_t at = 1 + (bisect % 32);
    for (const std::string& found : Run({.flaky_from = at})) {
      if (found.find('.') == std::string::npos)
        ++(found == fmt::format("fails {}", at) ? right : wrong);
    }
  }
  std::cout << fmt::format("A rare failure: {} of 400 named the culprit and {} another\n", right,
                           wrong);
  EXPECT_LE(wrong, 8);
  EXPECT_GE(right, 80);
}

TEST_F(BisectSearch, IsNotStoppedByInterruptionsOrByOneCrash) {
  v1::Comparison row;
  row.set_outcome("undecided");
  row.set_ratio(1);
  row.set_ci_low(0.97);
  row.set_threshold(0.05);
  row.set_failures(1);
  row.set_baseline_failures(1);
  row.add_error_causes("cancelled");
  for (const char* sought : {"fails", "slower"}) {
    v1::BisectStep step;
    step.set_sought(sought);
    SettleStep({row}, step);
    EXPECT_EQ(step.outcome(), "good") << sought;
  }
}

TEST_F(BisectSearch, SeldomNamesAWrongCommitOnNoisyDevices) {
  const auto jobs = H100Jobs("h100-noise.tsv");
  const Noise rough = {.deviation = 0.03, .drift = {"decay", 0.3, 1.0 / 6}, .outliers = 0.05};
  for (const bool real : {true, false}) {
    rates_ = [&] { return real ? Replay(jobs, chance_) : RatesWith(rough, chance_); };
    constexpr int kBisects = 200;
    int right = 0;
    int wrong = 0;
    double rounds = 0;
    for (int bisect = 0; bisect < kBisects; ++bisect) {
      const std::uint32_t at = 1 + (bisect % 32);
      for (const std::string& found : Run({.gains = {{at, 0.9}}})) {
        if (found.find('.') == std::string::npos)
          ++(found == fmt::format("slower {}", at) ? right : wrong);
      }
      for (const v1::BisectStep& step : bisect_.steps()) rounds += step.rounds();
    }
    std::cout << fmt::format(
        "{} noise: {} of {} named the culprit and {} another, in {:.0f} rounds\n",
        real ? "Real" : "Simulated", right, kBisects, wrong, rounds / kBisects);
    EXPECT_LE(wrong, 0.02 * kBisects);
    EXPECT_GE(right, 0.9 * kBisects);
  }
}

}  // namespace
}  // namespace paddock
