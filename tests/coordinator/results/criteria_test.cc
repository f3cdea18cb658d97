// Verdicts on other metrics than the rates, and on cold runs.
#include "coordinator/cli/views/comparisons_view.h"
#include "tests/coordinator/noisy_campaign.h"

namespace paddock {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

// Of six rounds of A and B on one device.
std::vector<v1::Comparison> Judged(const std::string& options,
                                   const std::function<void(bool is_b, v1::Report&)>& change) {
  const v1::Campaign campaign = SampleCampaign(2, "consistency = false\n" + options);
  const CampaignResults results = Gathered(PlayWith(
      campaign, [&](const Job& job, v1::Report& report) { change(job.arm == 1, report); }));
  return CopiesOf(Comparer(0, CriteriaOf(campaign)).Rows(results, results, "A"));
}

std::vector<std::string> Outcomes(const std::vector<v1::Comparison>& rows) {
  std::vector<std::string> outcomes;
  for (const v1::Comparison& row : rows) {
    if (row.outcome().empty()) continue;
    outcomes.push_back(fmt::format("{} {} {}", row.regime(), row.metric(), row.outcome()));
  }
  return outcomes;
}

void SlowFirstRunOfB(bool is_b, v1::Report& report) {
  report.mutable_runs(0)->set_startup_ms(is_b ? 1300 : 1000);
  if (is_b) report.mutable_runs(0)->set_t_p_eval_ms(30);
}

TEST(Criteria, AColdCheckSeesWhatAWarmOneDoesNot) {
  EXPECT_THAT(Outcomes(Judged("", SlowFirstRunOfB)),
              ElementsAre("warm decode_tok_s pass", "warm prefill_tok_s pass"));
  EXPECT_THAT(Outcomes(Judged("regime = 'cold'", SlowFirstRunOfB)),
              ElementsAre("cold decode_tok_s pass", "cold prefill_tok_s regression"));
}

TEST(Criteria, StartUpIsJudgedOnFirstRunsWhateverTheRegime) {
  const auto rows = Judged("metric = ['decode', 'startup']", SlowFirstRunOfB);
  EXPECT_THAT(Outcomes(rows), ElementsAre("warm decode_tok_s pass", "cold startup_ms regression"));
  EXPECT_NEAR(rows.back().ratio(), 1.3, 1e-6);
}

TEST(Criteria, FirstRunsOfUnknownCachesStandForColdOnes) {
  const auto rows = Judged("metric = 'startup'", [](bool is_b, v1::Report& report) {
    report.clear_caches();
    SlowFirstRunOfB(is_b, report);
  });
  EXPECT_THAT(Outcomes(rows), ElementsAre("unknown startup_ms regression"));
}

TEST(Criteria, MemoryThatNeverVariesIsJudgedByItsPeak) {
  const auto with_peak = [](std::uint64_t peak_of_b) {
    return Judged("metric = 'memory'", [&](bool is_b, v1::Report& report) {
      for (v1::Run& run : *report.mutable_runs()) run.set_heap_bytes(1000);
      if (is_b) report.mutable_runs(3)->set_heap_bytes(peak_of_b);
    });
  };
  const CheckSummary same = SummariseCheck(with_peak(1000));
  EXPECT_EQ(same.exit_status, 0);
  EXPECT_THAT(same.lines.back(), HasSubstr("5% worse than its baseline in memory."));
  const CheckSummary more = SummariseCheck(with_peak(1100));
  EXPECT_EQ(more.exit_status, kRegressionStatus);
  EXPECT_THAT(more.lines.front(), HasSubstr("B is worse, against A, in memory"));
  EXPECT_THAT(RenderComparisons(with_peak(1100), Format::kTable),
              HasSubstr("A ratio under 1 is better in memory."));
}

TEST(Criteria, AMetricThatNobodyHasIsNotPassedOver) {
  EXPECT_THAT(Outcomes(Judged("metric = ['decode', 'energy']", [](bool, v1::Report&) {})),
              ElementsAre("warm decode_tok_s pass", "warm energy_per_token_j undecided"));
}

TEST(Criteria, EnergyFromTwoKindsOfMeterIsNotCompared) {
  const auto with_meter = [](const char* of_b) {
    return Judged("metric = 'energy'", [&](bool is_b, v1::Report& report) {
      report.set_energy_source(is_b ? of_b : "NVML");
      for (v1::Run& run : *report.mutable_runs()) run.set_energy_j(is_b ? 50 : 100);
    });
  };
  EXPECT_NEAR(with_meter("NVML").at(0).ratio(), 0.5, 1e-6);
  EXPECT_THAT(with_meter("RAPL"), Each(testing::Property(&v1::Comparison::has_ratio, false)));
  EXPECT_THAT(with_meter("RAPL").at(0).undecided_reason(), HasSubstr("kinds of meter"));
}

TEST(Criteria, ARequestGoesBeforeTheCampaign) {
  const v1::Campaign campaign = SampleCampaign(2, "metric = 'Load'\nregime = 'cold'");
  EXPECT_EQ(CriteriaOf(campaign), (Criteria{{MetricNamed("load_ms")}, Regime::kCold}));
  EXPECT_EQ(CriteriaOf(campaign, {"p95", " inter_token_p95_ms"}, "warm"),
            (Criteria{{MetricNamed("inter_token_p95_ms")}, Regime::kWarm}));
}

TEST(Criteria, AMistakeIsNamed) {
  EXPECT_THAT(ErrorOf([] { SampleCampaign(2, "\nmetric = 'ttft_s'"); }).what(),
              HasSubstr("sample.toml:2: there is no metric \"ttft_s\"; did you mean `ttft_ms`?"));
  EXPECT_THAT(ErrorOf([] { CriteriaOf({}, {"rest"}); }).what(), HasSubstr("never compared"));
  EXPECT_THAT(ErrorOf([] { CriteriaOf({}, {}, "first_ever"); }).what(), HasSubstr("warm or cold"));
}

}  // namespace
}  // namespace paddock
