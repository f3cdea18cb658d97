// A metric of which less is better is judged so.
#include "tests/coordinator/noisy_campaign.h"

namespace paddock {
namespace {

// Of the time to the first token, of which B takes these times A's on each device.
v1::Comparison FirstTokenRow(const std::vector<double>& times, double threshold = 0.05) {
  Records records = Simulation().Run({.deviation = 0.002}, times);
  for (v1::RunRecord& record : records) record.set_ttft_ms(record.decode_tok_s());
  const CampaignResults results = Gathered(records);
  return Comparer(0, {.metrics = {MetricNamed("ttft_ms")}})
      .Rows(results, results, "A", threshold)
      .at(0)
      ->row;
}

TEST(LowerIsBetter, ALongerTimeIsSlowerAndARegression) {
  const v1::Comparison row = FirstTokenRow({1.2});
  EXPECT_EQ(row.metric(), "ttft_ms");
  EXPECT_NEAR(row.ratio(), 1.2, 0.01);
  EXPECT_LT(row.ci_low(), row.ratio());
  EXPECT_GT(row.ci_high(), row.ratio());
  EXPECT_EQ(VerdictOf(row), Verdict::kSlower);
  EXPECT_EQ(RegressionOf(row), Regression::kSlower);
  EXPECT_EQ(OutcomeOf(row), CheckOutcome::kRegression);
}

TEST(LowerIsBetter, AShorterTimeIsFasterAndPasses) {
  const v1::Comparison row = FirstTokenRow({0.8});
  EXPECT_NEAR(row.ratio(), 0.8, 0.01);
  EXPECT_EQ(VerdictOf(row), Verdict::kFaster);
  EXPECT_EQ(OutcomeOf(row), CheckOutcome::kPass);
}

// A rate that fell by as much would be only 20% lower.
TEST(LowerIsBetter, TheThresholdIsOfTheTimeItself) {
  EXPECT_EQ(OutcomeOf(FirstTokenRow({1.25}, 0.22)), CheckOutcome::kRegression);
  EXPECT_EQ(OutcomeOf(FirstTokenRow({1.25}, 0.28)), CheckOutcome::kPass);
}

TEST(LowerIsBetter, OnlyAShortEnoughTimeClearsTheThreshold) {
  EXPECT_TRUE(ClearsThreshold(FirstTokenRow({0.8})));
  EXPECT_FALSE(ClearsThreshold(FirstTokenRow({1.2})));
  EXPECT_NEAR(LossOf(FirstTokenRow({1.2})), 0.2, 0.01);
}

TEST(LowerIsBetter, EachDeviceIsJudgedSoToo) {
  const v1::Comparison row = FirstTokenRow({0.8, 1.2});
  ASSERT_EQ(row.by_device_size(), 2);
  EXPECT_EQ(VerdictOf(row.by_device(0)), Verdict::kFaster);
  EXPECT_EQ(RegressionOf(row.by_device(0)), Regression::kNone);
  EXPECT_NEAR(row.by_device(1).ratio(), 1.2, 0.01);
  EXPECT_EQ(RegressionOf(row.by_device(1)), Regression::kSlower);
}

}  // namespace
}  // namespace paddock
