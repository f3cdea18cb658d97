#include <algorithm>
#include <array>
#include <cmath>

#include "tests/coordinator/played_campaign.h"

namespace paddock {
namespace {

using testing::Contains;
using testing::ElementsAre;

v1::ResultRow OnlyRow(const v1::Campaign& campaign, const Reporter& reporter) {
  const std::vector<v1::ResultRow> rows = RowsOf(campaign, Play(campaign, reporter));
  EXPECT_EQ(rows.size(), 1);
  return rows.at(0);
}

TEST(Results, AreMediansOfRoundsWithTheirSpread) {
  const v1::ResultRow row = OnlyRow(SampleCampaign(1, "rounds = 3"), [](auto&, const Job& job) {
    const double rate = std::array{90.0, 100.0, 150.0}.at(job.round - 1);
    return SampleReport({1, rate - 5, rate, rate + 500});
  });
  EXPECT_EQ(row.n(), 3);
  EXPECT_DOUBLE_EQ(row.decode_tok_s(), 100);
  EXPECT_DOUBLE_EQ(row.prefill_tok_s(), 500);
  EXPECT_DOUBLE_EQ(row.spread(), 0.6);
  EXPECT_THAT(row.flags(), ElementsAre("high_spread"));
}

TEST(Results, KeepClassesApartAndWeighDevicesEqually) {
  const v1::Campaign campaign = SampleCampaign(1);
  const auto records =
      Play(campaign,
           [](const LabDevice& device, auto&) {
             return SampleReport(std::vector(4, 100.0 * static_cast<double>(device.id)));
           },
           {SampleDevice(1, "a"), SampleDevice(3, "a"), SampleDevice(9, "b")});
  const auto rows = RowsOf(campaign, records);
  ASSERT_EQ(rows.size(), 2);
  EXPECT_DOUBLE_EQ(rows[0].decode_tok_s(), 200);
  EXPECT_DOUBLE_EQ(rows[0].device_spread(), 1);
  EXPECT_EQ(rows[0].devices(), 2);
  EXPECT_DOUBLE_EQ(rows[1].decode_tok_s(), 900);
  EXPECT_FALSE(rows[1].has_device_spread());
}

TEST(Results, GiveAnotherBrowserVersionAnotherRow) {
  const v1::Campaign campaign = SampleCampaign(1);
  const auto records = Play(campaign, [](auto&, const Job& job) {
    v1::Report report = SampleReport();
    if (job.round > 2) report.mutable_browser()->set_version("151");
    return report;
  });
  const auto rows = RowsOf(campaign, records);
  ASSERT_EQ(rows.size(), 2);
  EXPECT_THAT(rows[0].flags(), ElementsAre("too_few_rounds"));
  EXPECT_EQ(rows[1].n(), 4);
}

TEST(Results, TakeTheRegimeFromTheCaches) {
  const auto records = Play(SampleCampaign(1, "rounds = 4\nruns = 2"), [](auto&, const Job& job) {
    v1::Report report = SampleReport({50, 100});
    if (job.round == 1) report.mutable_caches()->Clear();
    if (job.round == 3) report.mutable_caches()->set_earlier_launches_with_a_run(0);
    if (job.round == 4) report.clear_caches();
    return report;
  });
  std::vector<std::string> regimes(records.size());
  std::ranges::transform(records, regimes.begin(), &v1::RunRecord::regime);
  EXPECT_THAT(regimes, ElementsAre("first_ever", "warm", "cold", "warm", "unknown", "warm",
                                   "unknown", "warm"));
}

TEST(Results, KeepAFailureThatALaterSuccessFollows) {
  const v1::ResultRow row = OnlyRow(SampleCampaign(1), [](auto&, const Job& job) {
    return job.round == 1 ? FailedReport(v1::ENDING_TIMED_OUT) : SampleReport();
  });
  EXPECT_EQ(row.n(), 5);
  EXPECT_EQ(row.failures(), 1);
  EXPECT_THAT(row.reasons(), ElementsAre("timeout: it went wrong"));
}

TEST(Results, GiveAnArmWithNoGoodRunAWarmRow) {
  const v1::ResultRow row =
      OnlyRow(SampleCampaign(1), [](auto&, auto&) { return FailedReport(v1::ENDING_PAGE_DIED); });
  EXPECT_EQ(row.n(), 0);
  EXPECT_FALSE(row.has_decode_tok_s());
  EXPECT_EQ(row.failures(), 2);
  EXPECT_EQ(row.not_run(), 4);
}

TEST(Results, CountARepeatedRoundOnceForAllArms) {
  const v1::Campaign campaign = SampleCampaign(2, "rounds = 1");
  const auto records = Play(campaign, [](auto&, const Job& job) {
    if (job.attempt == 1 && job.arm == 0) return FailedReport(v1::ENDING_BROWSER_EXITED);
    return SampleReport(std::vector(4, 100.0 * job.attempt));
  });
  EXPECT_EQ(std::ranges::count(records, "superseded", &v1::RunRecord::excluded_reason), 4);
  const auto rows = RowsOf(campaign, records);
  EXPECT_EQ(rows.at(0).failures(), 1);
  EXPECT_EQ(rows.at(1).n(), 1);
  EXPECT_DOUBLE_EQ(rows.at(1).decode_tok_s(), 200);
}

TEST(Results, NeverTakeAnImpossibleRun) {
  const std::vector<std::function<void(v1::Run&)>> flaws = {
      [](v1::Run& run) { run.set_t_eval_ms(std::nan("")); },
      [](v1::Run& run) { run.set_t_eval_ms(-5); },
      [](v1::Run& run) { run.set_t_eval_ms(0); },
      [](v1::Run& run) { run.set_t_p_eval_ms(INFINITY); },
      [](v1::Run& run) { run.set_n_eval(1); },
      [](v1::Run& run) { run.set_n_p_eval(9); }};
  for (const auto& flaw : flaws) {
    const v1::ResultRow row = OnlyRow(SampleCampaign(1, "runs = 3"), [&](auto&, auto&) {
      v1::Report report = SampleReport({50, 100, 9000});
      flaw(*report.mutable_runs(2));
      return report;
    });
    EXPECT_DOUBLE_EQ(row.decode_tok_s(), 100);
    EXPECT_THAT(row.flags(), Contains("invalid_run"));
  }
}

TEST(Results, NeverShowAWebGpuFigureWithoutProof) {
  const v1::Campaign campaign = SampleCampaign(1, "", "webgpu");
  const std::vector<std::function<void(v1::Report&)>> gaps = {
      [](v1::Report& report) { report.mutable_environment()->clear_adapter(); },
      [](v1::Report& report) {
        report.mutable_environment()->mutable_adapter()->set_software(true);
      },
      [](v1::Report& report) { report.mutable_model()->set_gpu_layers(0); },
      [](v1::Report& report) { report.mutable_runs(3)->set_gpu_submissions(0); }};
  for (const auto& gap : gaps) {
    const auto records = Play(campaign, [&](auto&, auto&) {
      v1::Report report = SampleReport();
      gap(report);
      return report;
    });
    EXPECT_TRUE(std::ranges::none_of(records, &v1::RunRecord::has_decode_tok_s));
    EXPECT_THAT(RowsOf(campaign, records).at(0).error_causes(), ElementsAre("gpu_unsupported"));
  }
}

TEST(Results, SayWhatTheCampaignLoosened) {
  const v1::ResultRow row = OnlyRow(
      SampleCampaign(1, "cooldown = '99s'\nallow_software_gpu = true", "webgpu"), [](auto&, auto&) {
        v1::Report report = SampleReport();
        report.mutable_environment()->mutable_adapter()->set_software(true);
        report.mutable_engine()->set_build_config("Debug");
        return report;
      });
  EXPECT_THAT(row.flags(),
              testing::IsSupersetOf({"debug_build", "short_cooldown", "software_gpu"}));
}

TEST(Results, ShowAnArmWhoseBrowserIsMissingAsNotRun) {
  v1::Campaign campaign = SampleCampaign(2);
  campaign.mutable_arms(1)->set_browser("safari");
  const auto rows = RowsOf(campaign, Play(campaign, [](auto&, auto&) { return SampleReport(); }));
  EXPECT_EQ(rows.at(1).failures(), 0);
  EXPECT_EQ(rows.at(1).not_run(), 6);
  EXPECT_THAT(rows.at(1).reasons(), ElementsAre("not run: the device has no safari"));
}

}  // namespace
}  // namespace paddock
