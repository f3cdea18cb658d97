// How often, and how soon, rounds = "auto" is right. docs/benchmarks.md has the figures that these
// print.
#include "tests/coordinator/open_rounds.h"

#include <iostream>

namespace paddock {
namespace {

struct Tally {
  double passed = 0;
  double failed = 0;
  // The last interval of decode had the truth in it.
  double covered = 0;
  double median_rounds = 0;
};

// `rates` gives those of each campaign, by its number.
Tally TallyOf(const std::string& name, int campaigns, double gain,
              const std::function<JobRates(int)>& rates, int most_rounds = 100) {
  Tally tally;
  std::vector<double> rounds;
  const double one = 1.0 / campaigns;
  for (int campaign = 0; campaign < campaigns; ++campaign) {
    const auto rows = RunUntilDecided(rates(campaign), gain, campaign % 2, most_rounds);
    const CheckOutcome outcome = JudgeCheck(rows).outcome;
    tally.passed += outcome == CheckOutcome::kPass ? one : 0;
    tally.failed += outcome == CheckOutcome::kRegression ? one : 0;
    tally.covered += rows.at(0).ci_low() <= gain && gain <= rows.at(0).ci_high() ? one : 0;
    rounds.push_back(rows.at(0).n());
  }
  tally.median_rounds = Median(rounds);
  std::cout << fmt::format(
      "{}, B at {}: {:.1f}% pass and {:.1f}% fail, after {} rounds (9 in 10 by {}); {:.1f}% "
      "covered\n",
      name, gain, 100 * tally.passed, 100 * tally.failed, tally.median_rounds,
      Percentile(rounds, 0.9), 100 * tally.covered);
  return tally;
}

void ExpectRightVerdicts(const std::string& name, const std::function<JobRates(int)>& rates,
                         double most_rounds) {
  const Tally same = TallyOf(name, 400, 1, rates);
  EXPECT_GE(same.passed, 0.95);
  EXPECT_LE(same.median_rounds, most_rounds);
  const Tally slower = TallyOf(name, 400, 0.9, rates);
  EXPECT_GE(slower.failed, 0.95);
  EXPECT_LE(slower.median_rounds, most_rounds);
  const Tally just_past = TallyOf(name, 400, 0.949, rates, /*most_rounds=*/60);
  EXPECT_LE(just_past.passed, 0.05);
  for (const Tally& tally : {same, slower, just_past}) EXPECT_GE(tally.covered, 0.95);
}

class OpenRoundsOnRealNoise : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(Of, OpenRoundsOnRealNoise,
                         testing::Values("h100-noise.tsv", "h100-noise-2.tsv"));

TEST_P(OpenRoundsOnRealNoise, DecideRightlyAndSoon) {
  const auto jobs = H100Jobs(GetParam());
  Simulation chance;
  ExpectRightVerdicts("In stretches", [&](int) { return Replay(jobs, chance); }, 15);
}

// It repeats whatever happens to favour one arm, for ever.
TEST_P(OpenRoundsOnRealNoise, DecideRightlyInALoop) {
  const auto jobs = H100Jobs(GetParam());
  const auto from_each_job = [&](int campaign) -> JobRates {
    return [&jobs, campaign](int job) { return jobs.at(((campaign / 2) + job) % jobs.size()); };
  };
  const int campaigns = 2 * static_cast<int>(jobs.size());
  EXPECT_GE(TallyOf("In a loop", campaigns, 1, from_each_job).passed, 0.95);
  EXPECT_GE(TallyOf("In a loop", campaigns, 0.9, from_each_job).failed, 0.95);
  EXPECT_LE(TallyOf("In a loop", campaigns, 0.949, from_each_job, 60).passed, 0.0501);
}

constexpr Drift kFall = {"decay", 0.3, 1.0 / 6};

TEST(OpenRoundsInSimulation, DecideInFiveRoundsAtTwoPercentNoise) {
  Simulation chance;
  ExpectRightVerdicts("2%", [&](int) { return RatesWith({}, chance); }, 5);
}

TEST(OpenRoundsInSimulation, StandDriftAndOutliers) {
  Simulation chance;
  ExpectRightVerdicts(
      "2%, drift, outliers",
      [&](int) { return RatesWith({.drift = kFall, .outliers = 0.05}, chance); }, 10);
}

TEST(OpenRoundsInSimulation, TakeLongerButAreAsRightOnANoisyDevice) {
  Simulation chance;
  const Noise noise = {.deviation = 0.04, .drift = kFall, .wander = 0.02, .outliers = 0.05};
  ExpectRightVerdicts(
      "4%, drift, outliers, wander", [&](int) { return RatesWith(noise, chance); }, 30);
}

TEST(OpenRoundsInSimulation, AFigureIsAsPreciseAsItSays) {
  Simulation chance;
  for (const Noise& noise : {Noise{}, {.deviation = 0.06}, {.deviation = 0.03, .outliers = 0.05}}) {
    constexpr int kCampaigns = 2000;
    int covered = 0;
    std::vector<double> rounds;
    for (int campaign = 0; campaign < kCampaigns; ++campaign) {
      const JobRates rates = RatesWith(noise, chance);
      std::vector<double> figures;
      while (figures.size() < 3 || (PrecisionOf(figures) > 0.05 && figures.size() < 200)) {
        figures.push_back(rates(0).first);
      }
      covered +=
          std::abs(std::log(Median(figures) / 100)) <= std::log1p(PrecisionOf(figures)) ? 1 : 0;
      rounds.push_back(static_cast<double>(figures.size()));
    }
    std::cout << fmt::format("Noise {}: {} rounds, {:.1f}% covered\n", noise.deviation,
                             Median(rounds), 100.0 * covered / kCampaigns);
    EXPECT_GE(covered, 0.95 * kCampaigns);
  }
}

}  // namespace
}  // namespace paddock
