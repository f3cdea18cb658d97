#include "coordinator/results/compare/comparison.h"

#include "coordinator/results/compare/effect.h"
#include "tests/coordinator/noisy_campaign.h"

namespace paddock {
namespace {

using testing::Contains;
using testing::HasSubstr;

TEST(Comparison, StandsOneDisturbedJob) {
  const v1::Comparison row = FirstRow(ImportedFixture("one-disturbed-round.jsonl"), "main");
  EXPECT_NEAR(row.ratio(), 0.71, 0.01);
  EXPECT_EQ(row.verdict(), "slower");
  EXPECT_EQ(row.outcome(), "regression");
}

TEST(Comparison, StandsASuddenDropAndADisturbedRound) {
  for (const auto& [first, last] : {std::pair{5U, 12U}, {5U, 6U}}) {
    Records records = Simulation().Run({.deviation = 0.01}, {0.9});
    for (v1::RunRecord& run : records) {
      if (run.position() >= first && run.position() <= last)
        run.set_decode_tok_s(run.decode_tok_s() * 0.6);
    }
    EXPECT_NEAR(FirstRow(records).ratio(), 0.9, 0.02);
    EXPECT_EQ(FirstRow(records).outcome(), "regression");
  }
}

TEST(Comparison, IsAboutTheLabsOwnDevicesAndShowsThoseThatDisagree) {
  Simulation simulation;
  const v1::Comparison alike = FirstRow(simulation.Run({}, {1.1, 1.1, 1.1}));
  EXPECT_EQ(alike.verdict(), "faster");
  EXPECT_THAT(alike.by_device(), testing::IsEmpty());

  const v1::Comparison mixed = FirstRow(simulation.Run({}, {0.8, 1.25, 1.331}));
  EXPECT_EQ(mixed.verdict(), "inconclusive");
  EXPECT_NEAR(mixed.ratio(), 1.1, 0.02);
  EXPECT_THAT(mixed.flags(), Contains("devices_disagree"));
  EXPECT_EQ(mixed.outcome(), "regression");
  ASSERT_EQ(mixed.by_device_size(), 3);
  EXPECT_EQ(mixed.by_device(0).regression(), "slower");
  EXPECT_NEAR(mixed.by_device(1).ratio(), 1.25, 0.05);
  EXPECT_EQ(mixed.by_device(1).verdict(), "faster");
  EXPECT_EQ(mixed.by_device(1).regression(), "");
}

TEST(Comparison, GivesEachVerdictForDecodeAndPrefill) {
  for (const auto& [rate, verdict, regression] : {std::tuple{110.0, "faster", ""},
                                                  {100.0, "same", ""},
                                                  {96.0, "slower", ""},
                                                  {94.0, "slower", "slower"}}) {
    const CampaignResults results =
        Gathered(PlayWith(SampleCampaign(2), [b = rate](const Job& job, v1::Report& report) {
          report = ReportAt(job.arm == 1 ? b : 100);
        }));
    const auto rows = Compare(results, results, "A");
    EXPECT_NEAR(rows.at(0).ratio(), rate / 100, 1e-9);
    EXPECT_EQ(rows.at(0).verdict(), verdict);
    EXPECT_EQ(rows.at(0).regression(), regression);
    EXPECT_EQ(rows.at(1).metric(), "prefill_tok_s");
    EXPECT_EQ(rows.at(1).verdict(), "same");
    EXPECT_EQ(Compare(results, results, "A", /*threshold=*/0.1).at(0).regression(), "");
  }
}

TEST(Comparison, IsInconclusiveWhereDriftCantBeToldFromTheArm) {
  const auto reason_after = [](int rounds, const std::function<void(v1::RunRecord&)>& change) {
    Records records = Simulation().Run({}, {2}, rounds);
    std::ranges::for_each(records, change);
    const v1::Comparison row = FirstRow(records);
    EXPECT_EQ(row.verdict(), "inconclusive");
    EXPECT_FALSE(row.has_ci_low());
    EXPECT_EQ(row.outcome(), "undecided");
    return row.reason();
  };
  EXPECT_THAT(reason_after(2, [](auto&) {}), HasSubstr("fewer than 3 rounds"));
  EXPECT_THAT(reason_after(6, [](auto& run) { run.clear_position(); }), HasSubstr("no position"));
  EXPECT_THAT(reason_after(
                  6, [](auto& run) { run.set_position(run.round() + (run.arm() == "A" ? 0 : 6)); }),
              HasSubstr("not interleaved"));
  EXPECT_THAT(reason_after(6, [](auto& run) { run.add_flags("support_only"); }),
              HasSubstr("never compared"));
}

TEST(Comparison, AnArmThatNewlyFailsIsARegressionAndALabFaultIsNot) {
  const auto regression = [](v1::Ending ending, const std::function<bool(const Job&)>& fails) {
    return FirstRow(PlayWith(SampleCampaign(2),
                             [&](const Job& job, v1::Report& report) {
                               if (fails(job)) report = FailedReport(ending);
                             }))
        .regression();
  };
  const auto b_always = [](const Job& job) { return job.arm == 1; };
  const auto b_once = [](const Job& job) {
    return job.arm == 1 && job.round == 2 && job.attempt == 1;
  };
  EXPECT_EQ(regression(v1::ENDING_PAGE_DIED, b_always), "fails");
  EXPECT_EQ(regression(v1::ENDING_PAGE_DIED, b_once), "fails");
  EXPECT_EQ(regression(v1::ENDING_BROWSER_EXITED, b_always), "fails");
  EXPECT_EQ(regression(v1::ENDING_BROWSER_EXITED, b_once), "");
  EXPECT_EQ(regression(v1::ENDING_FETCH_FAILED, b_always), "fails");
  EXPECT_EQ(regression(v1::ENDING_LEASE_LOST, b_always), "");
  EXPECT_EQ(regression(v1::ENDING_PAGE_DIED,
                       [](const Job& job) { return job.arm == 1 || job.round == 2; }),
            "fails");
  EXPECT_EQ(regression(v1::ENDING_PAGE_DIED, [](const Job& job) { return job.round == 2; }), "");
}

TEST(Comparison, PairsArmsThatDifferOnlyInTheBaselinesKey) {
  v1::Campaign campaign = SampleCampaign(4);
  campaign.mutable_engines(0)->set_name("main");
  campaign.add_engines()->set_name("branch");
  for (int arm = 0; arm < 4; ++arm) {
    campaign.mutable_arms(arm)->set_model(arm / 2);
    campaign.mutable_arms(arm)->set_engine(arm % 2);
  }
  const CampaignResults results =
      Gathered(PlayWith(campaign, [](const Job& job, v1::Report& report) {
        if (job.arm == 3) report = FailedReport(v1::ENDING_TIMED_OUT);
      }));
  std::set<std::string> pairs;
  for (const auto& row : Compare(results, results, "engine=Main")) {
    pairs.insert(row.arm() + row.baseline());
  }
  EXPECT_THAT(pairs, testing::ElementsAre("BA", "DC"));
  EXPECT_THAT(ErrorOf([&] { Compare(results, results, "engine=mian"); }).what(),
              HasSubstr("did you mean `main`?"));
  EXPECT_EQ(ErrorOf([&] { Compare(results, results, "nobody"); }).exit_status(), 2);
}

TEST(Comparison, DropsNoArm) {
  v1::Campaign campaign = SampleCampaign(3);
  campaign.add_engines()->set_name("branch");
  campaign.mutable_arms(1)->set_model(0);
  campaign.mutable_arms(1)->set_engine(1);
  campaign.mutable_arms(2)->set_engine(1);
  const CampaignResults results =
      Gathered(PlayWith(campaign, [](const Job& job, v1::Report& report) {
        if (job.arm == 1) report.mutable_engine()->set_variant("asyncify");
      }));
  const auto rows = Compare(results, results, "engine=llama.cpp");
  EXPECT_EQ(rows.front().baseline(), "A");
  EXPECT_THAT(rows.front().differences(), testing::ElementsAre("variant asyncify against jspi"));
  EXPECT_EQ(rows.back().arm(), "C");
  EXPECT_THAT(rows.back().reason(), HasSubstr("no baseline"));
}

TEST(Comparison, AcrossCampaignsSaysThatItIsWeakerAndNeedsTheSameWork) {
  const auto results_at = [](double rate, const std::string& options) {
    return Gathered(PlayWith(SampleCampaign(1, options), [&](const Job& job, v1::Report& report) {
      report = ReportAt(rate + job.round);
    }));
  };
  const v1::Comparison row = Compare(results_at(80, ""), results_at(100, ""), "").at(0);
  EXPECT_EQ(row.verdict(), "slower");
  EXPECT_THAT(row.flags(), Contains("across_campaigns"));
  EXPECT_THAT(
      Compare(results_at(80, "workload = {prompt = 'x'}"), results_at(100, ""), "").at(0).reason(),
      HasSubstr("not the same work"));
}

TEST(Comparison, AcrossCampaignsStandsOneDisturbedJob) {
  const auto results_with = [](double third_round) {
    return Gathered(PlayWith(SampleCampaign(1), [&](const Job& job, v1::Report& report) {
      report = ReportAt(job.round == 3 ? third_round : 100 + (0.1 * job.round));
    }));
  };
  EXPECT_NEAR(Compare(results_with(100), results_with(50), "").at(0).ratio(), 1, 0.005);
}

TEST(Holm, StepsDownAndStopsAtTheFirstThatFails) {
  EXPECT_THAT(SurvivesHolm({0.04, 0.01, 0.03}), testing::ElementsAre(false, true, false));
  EXPECT_THAT(SurvivesHolm({0.04, 0.01, 0.02}), testing::Each(true));
}

}  // namespace
}  // namespace paddock
