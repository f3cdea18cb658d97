// Which clock a figure comes from, where engines are compared.
#include "coordinator/results/compare/comparison.h"
#include "coordinator/results/flags.h"
#include "tests/coordinator/played_campaign.h"

namespace paddock {
namespace {

// Its counters say 100 tok/s, and from outside it has half of that.
void TimeFromOutside(const Job& /*job*/, v1::Report& report) {
  for (v1::Run& run : *report.mutable_runs()) {
    run.set_first_token_ms(2 * run.t_p_eval_ms());
    run.set_wall_time_ms(2 * (run.t_p_eval_ms() + run.t_eval_ms()));
  }
}

v1::Campaign WithSecondEngine(const std::string& adapter) {
  v1::Campaign campaign = SampleCampaign(1);
  v1::Engine& second = *campaign.add_engines() = campaign.engines(0);
  second.set_name("second");
  if (!adapter.empty()) second.mutable_builds(0)->mutable_manifest()->set_adapter(adapter);
  return campaign;
}

TEST(OutsideClock, GivesTheRatesOnlyWhereEnginesCountDifferently) {
  const v1::RunRecord alike = PlayWith(WithSecondEngine(""), TimeFromOutside).at(1);
  EXPECT_DOUBLE_EQ(alike.decode_tok_s(), 100);
  EXPECT_FALSE(Has(flag::kOutsideClock, alike));

  const v1::RunRecord unlike = PlayWith(WithSecondEngine("other"), TimeFromOutside).at(1);
  EXPECT_NEAR(unlike.decode_tok_s(), 50, 1e-9);
  EXPECT_DOUBLE_EQ(unlike.engine_decode_tok_s(), 100);
  EXPECT_TRUE(Has(flag::kOutsideClock, unlike));
  EXPECT_FALSE(Has(flag::kRateMismatch, unlike));
}

TEST(OutsideClock, IsNeverSetAgainstAnEnginesCounter) {
  const CampaignResults outside = Gathered(PlayWith(WithSecondEngine("other"), TimeFromOutside));
  const CampaignResults counted = Gathered(PlayWith(SampleCampaign(1), TimeFromOutside));
  const auto rows = CopiesOf(Comparer().Rows(outside, counted, "", 0.05, {}));
  ASSERT_FALSE(rows.empty());
  for (const v1::Comparison& row : rows) {
    EXPECT_NEAR(row.ratio(), 1, 1e-9);
    EXPECT_FALSE(Has(flag::kOutsideClock, row));
  }
}

}  // namespace
}  // namespace paddock
