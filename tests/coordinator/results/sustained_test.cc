#include "coordinator/results/records/sustained.h"

#include <cmath>

#include "coordinator/campaign/spec/job_timeout.h"
#include "coordinator/results/diagnosis/diagnosis.h"
#include "tests/coordinator/samples.h"

namespace paddock {
namespace {

// A sample for each `each_s`, at the rate of its middle. The device warms by a degree a minute.
v1::Report LoadOf(double seconds, double each_s, const std::function<double(double)>& rate_at) {
  v1::Report report = SampleReport();
  for (int count = 1; (count - 1) * each_s < seconds; ++count) {
    v1::LoadSample& sample = *report.add_load_samples();
    sample.set_elapsed_ms(1e3 * count * each_s);
    sample.set_decode_ms(1e3 * each_s);
    sample.set_tokens(std::lround(each_s * rate_at((count - 0.5) * each_s)));
    sample.set_temperature_c(40 + (count * each_s / 60));
    sample.set_heap_bytes(1000);
    sample.set_gpu_buffer_bytes(count);
  }
  return report;
}

TEST(SustainedLoad, TheLastMinuteIsHeldAgainstTheFirst) {
  const auto throttles = [](double second) {
    if (second < 60) return 100;
    return second < 540 ? 80 : 60;
  };
  const v1::RunRecord found = SustainedFigures(LoadOf(600, 5, throttles));
  EXPECT_DOUBLE_EQ(found.sustained_ratio(), 0.6);
  EXPECT_EQ(found.sustained_step_s(), 30);
  EXPECT_DOUBLE_EQ(found.sustained_decode_tok_s(1), 100);
  EXPECT_DOUBLE_EQ(found.sustained_decode_tok_s(2), 80);
  EXPECT_EQ(found.sustained_temperature_c(19), 50);
  EXPECT_EQ(found.sustained_memory_bytes(19), 1120);
}

TEST(SustainedLoad, AShortOneIsSplitBetweenTwoGenerations) {
  const auto halves = [](double second) { return second < 30 ? 100 : 50; };
  EXPECT_DOUBLE_EQ(SustainedFigures(LoadOf(40, 30, halves)).sustained_ratio(), 0.5);
  EXPECT_DOUBLE_EQ(SustainedFigures(LoadOf(60, 1, halves)).sustained_ratio(), 0.5);
}

TEST(SustainedLoad, WhatIsNotKnownIsAbsent) {
  v1::Report report = LoadOf(60, 1, [](double) { return 10; });
  for (v1::LoadSample& sample : *report.mutable_load_samples()) {
    sample.clear_temperature_c();
    sample.clear_heap_bytes();
  }
  EXPECT_THAT(SustainedFigures(report).sustained_temperature_c(), testing::IsEmpty());
  EXPECT_THAT(SustainedFigures(report).sustained_memory_bytes(), testing::IsEmpty());
  report.mutable_load_samples(9)->set_decode_ms(0);
  EXPECT_EQ(SustainedFigures(report).ByteSizeLong(), 0);
}

TEST(SustainedLoad, AJobGetsTheTimeForItAndMustLastIt) {
  const v1::Campaign campaign = SampleCampaign(1, "[[workload]]\nprompt = 'Hi'\nduration = '1h'");
  EXPECT_EQ(LongestTimeout(campaign), std::chrono::minutes(75));
  const auto steady = [](double) { return 10; };
  EXPECT_FALSE(Diagnose(campaign, {}, LoadOf(3600, 5, steady)));
  EXPECT_TRUE(Diagnose(campaign, {}, LoadOf(3000, 5, steady)));
  EXPECT_THAT(ErrorOf([] {
                SampleCampaign(1, "runs = 1\n[[workload]]\nprompt = 'Hi'\nduration = '1m'");
              }).what(),
              testing::HasSubstr("needs `runs` of 2"));
}

}  // namespace
}  // namespace paddock
