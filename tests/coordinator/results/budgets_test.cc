#include <fmt/format.h>

#include "coordinator/cli/views/results_view.h"
#include "tests/coordinator/played_campaign.h"

namespace paddock {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Change = std::function<void(const Job&, v1::Report&)>;

std::vector<v1::ResultRow> BudgetRows(const std::string& options, const Change& change) {
  const v1::Campaign campaign = SampleCampaign(1, options, "webgpu");
  const auto play = [&](const Job& job, v1::Report& report) {
    for (v1::Run& run : *report.mutable_runs()) run.set_heap_bytes(900'000'000);
    change(job, report);
  };
  return CopiesOf(ResultTable(Budgets(campaign)).Rows(Gathered(PlayWith(campaign, play))));
}

std::string Standing(const std::string& options, const Change& change = [](auto&&...) {}) {
  const v1::ResultRow row = BudgetRows(options, change).at(0);
  return fmt::format("{}: {}", row.budget(), fmt::join(row.budget_reasons(), "; "));
}

// Its warm runs decode at 100 tok/s, and its first at 50.
TEST(Budgets, EachIsHeldInItsOwnDirection) {
  EXPECT_EQ(Standing(""), ": ");
  EXPECT_EQ(Standing("budget = { decode_tok_s = 90, peak_memory_bytes = '1GB' }"), "met: ");
  EXPECT_EQ(Standing("budget = { decode_tok_s = '110 tok/s', peak_memory_bytes = '1GB' }"),
            "missed: decode_tok_s is 100.0 tok/s, which is under 110.0 tok/s");
  EXPECT_EQ(Standing("budget = { peak_memory_bytes = '800MB' }"),
            "missed: peak_memory_bytes is 900 MB, which is over 800 MB");
}

TEST(Budgets, AreHeldAgainstTheCampaignsRegime) {
  EXPECT_THAT(Standing("regime = 'cold'\nbudget = { decode_tok_s = 90 }"),
              HasSubstr("missed: decode_tok_s is 50.0 tok/s"));
  const auto starts = [](const Job& job, v1::Report& report) {
    if (job.pass == Pass::kTimed) report.mutable_runs(0)->set_startup_ms(1500);
  };
  EXPECT_EQ(Standing("budget = { startup_ms = '2s' }", starts), "met: ");
  EXPECT_THAT(Standing("budget = { startup_ms = 1000 }", starts), HasSubstr("missed"));
}

TEST(Budgets, RoundsOnBothSidesAreBorderlineButOneStrayRoundIsNot) {
  const auto with_slow_rounds = [](std::uint32_t slow) {
    return Standing("budget = { load_ms = '500ms' }", [&](const Job& job, v1::Report& report) {
      report.mutable_model()->set_load_ms(job.round <= slow ? 510 : 490);
    });
  };
  EXPECT_EQ(with_slow_rounds(1), "met: ");
  EXPECT_EQ(with_slow_rounds(2), "borderline: load_ms is over 500.0 ms in 2 of 6 rounds");
  EXPECT_THAT(with_slow_rounds(4), HasSubstr("borderline"));
  EXPECT_THAT(with_slow_rounds(5), HasSubstr("missed"));
}

TEST(Budgets, OnePeakPastTheLimitMissesIt) {
  const auto peaks = [](const Job& job, v1::Report& report) {
    if (job.round == 3) report.mutable_runs(2)->set_heap_bytes(1'100'000'000);
  };
  EXPECT_THAT(Standing("budget = { peak_memory_bytes = '1GB' }", peaks), HasSubstr("missed"));
}

TEST(Budgets, NoneIsMetWithoutAFigureOrByAnArmThatDoesNotWork) {
  EXPECT_EQ(Standing("budget = { energy_per_token_j = 0.5 }"),
            "unknown: there is no energy_per_token_j");
  const auto fails_once = [](const Job& job, v1::Report& report) {
    if (job.round == 2) report = FailedReport(v1::ENDING_TIMED_OUT);
  };
  EXPECT_EQ(Standing("budget = { decode_tok_s = 1 }", fails_once), "missed: it fails");
  const auto is_wrong = [](const Job& job, v1::Report& report) {
    if (!RoleOf(job.pass).forced) return;
    std::ranges::fill(*report.mutable_forced_decoding()->mutable_top_token_ids(), 999);
    std::ranges::fill(*report.mutable_forced_decoding()->mutable_margins(), 9);
  };
  EXPECT_EQ(Standing("budget = { decode_tok_s = 1 }", is_wrong), "missed: its output is wrong");
}

TEST(Budgets, TheTableSaysItOnceForEachArm) {
  const std::string table =
      RenderResults(BudgetRows("budget = { peak_memory_bytes = '800MB' }", [](auto&&...) {}),
                    Format::kMarkdown, {MetricNamed("peak_memory_bytes")});
  EXPECT_THAT(table, HasSubstr("| memory | rounds | budget |"));
  EXPECT_THAT(table, testing::ContainsRegex(R"(warm +\| +900 MB \| +6 \| missed)"));
  EXPECT_THAT(table, testing::ContainsRegex(R"(cold +\| +900 MB \| +6 \| +\|)"));
}

TEST(Budgets, AreReadInTheirOwnUnits) {
  const v1::Campaign campaign = SampleCampaign(
      1, "[budget]\nttft_ms = '1.5 s'\ninter_token_p95_ms = '12.5ms'\npeak_memory_bytes = '1GiB'");
  std::vector<double> limits;
  for (const v1::Budget& budget : campaign.budgets()) limits.push_back(budget.limit());
  EXPECT_THAT(limits, ElementsAre(1500, 12.5, 1 << 30));
  for (const char* line : {"ttft_ms = '1GB'", "ttft_ms = -5", "ttft_ms = inf", "load_ms = true"}) {
    EXPECT_THAT(ErrorOf([&] { SampleCampaign(1, std::string("[budget]\n") + line); }).what(),
                HasSubstr("must be a number of ms over 0"));
  }
  EXPECT_THAT(ErrorOf([] { SampleCampaign(1, "budget = { ttft_s = 1 }"); }).what(),
              HasSubstr("did you mean `ttft_ms`?"));
}

}  // namespace
}  // namespace paddock
