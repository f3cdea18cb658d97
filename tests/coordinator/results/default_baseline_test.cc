#include "coordinator/results/default_baseline.h"

#include <gtest/gtest.h>

#include "coordinator/results/flags.h"
#include "coordinator/results/run_kinds.h"

namespace paddock {
namespace {

v1::ResultRow RowOfArm(const char* arm, std::uint32_t rounds, Regime regime = Regime::kWarm) {
  v1::ResultRow row;
  row.set_arm(arm);
  row.set_n(rounds);
  row.set_regime(WireName(regime));
  return row;
}

TEST(DefaultBaselineTest, IsTheFirstArmThatCanBeCompared) {
  std::vector rows = {RowOfArm("failed", 0), RowOfArm("wrong", 3),
                      RowOfArm("once", 1, Regime::kFirstEver), RowOfArm("z", 3), RowOfArm("y", 3)};
  rows[1].add_flags(flag::kInconsistent.name);
  v1::Campaign campaign;
  EXPECT_EQ(DefaultBaseline(campaign, rows), "y") << "by name, where the campaign lists no arms";
  for (const v1::ResultRow& row : rows) campaign.add_arms()->set_name(row.arm());
  EXPECT_EQ(DefaultBaseline(campaign, rows), "z");
}

TEST(DefaultBaselineTest, OfAnImportIsTheArmThatMostClassesMeasured) {
  std::vector rows = {RowOfArm("a", 3), RowOfArm("b", 3), RowOfArm("b", 3)};
  rows.back().set_device_class("phone");
  EXPECT_EQ(DefaultBaseline({}, rows), "b");
}

TEST(DefaultBaselineTest, OneArmAndASupportSweepHaveNone) {
  v1::Campaign campaign;
  EXPECT_EQ(DefaultBaseline(campaign, {RowOfArm("a", 3), RowOfArm("a", 3, Regime::kCold)}), "");
  campaign.set_mode(v1::Campaign::MODE_SUPPORT);
  EXPECT_EQ(DefaultBaseline(campaign, {RowOfArm("a", 3), RowOfArm("b", 3)}), "");
}

}  // namespace
}  // namespace paddock
