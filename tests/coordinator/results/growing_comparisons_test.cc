// Comparisons that are asked for after every round.
#include "coordinator/results/compare/device_results.h"
#include "tests/coordinator/fresh_results.h"
#include "tests/coordinator/noisy_campaign.h"

namespace paddock {
namespace {

TEST(DeviceResults, GiveTheVerdictsOfTheRoundsSoFar) {
  const v1::Campaign campaign = SampleCampaign(2);
  const LabDevice device = SampleDevice();
  DeviceResults results(campaign);
  results.AddDevice(1, device.description);
  QueueHistory queue = {.device_name = device.name, .device = device.description};
  std::vector<std::string> outcomes;
  for (std::uint32_t round = 1; round <= 4; ++round) {
    // The later job of each round is given first.
    for (const std::uint32_t arm : {1U, 0U}) {
      const std::uint32_t sequence = (2 * (round - 1)) + arm;
      const Job job = {.sequence = sequence,
                       .block = round,
                       .arm = arm,
                       .round = round,
                       .state = JobState::kMeasured,
                       .position = sequence + 1};
      const v1::Report report = ReportAt((arm == 1 ? 80 : 100) + (sequence % 3 * 0.1));
      results.Update(1, job, &report);
      queue.jobs.push_back({job, report});
    }
    const std::vector<v1::Comparison> rows = results.Comparisons("A");
    EXPECT_TRUE(std::ranges::equal(rows, Compared(RunRecordsOf(campaign, queue)), {},
                                   &v1::Comparison::DebugString, &v1::Comparison::DebugString));
    outcomes.push_back(rows.at(0).outcome());
  }
  EXPECT_THAT(outcomes, testing::ElementsAre("undecided", "undecided", "regression", "regression"));
}

TEST(Comparer, KeepsFitsOfALongSeriesThatChangeNoFigure) {
  Records records = Simulation().Run({}, {0.99}, /*rounds=*/76);
  for (v1::RunRecord& record : records) record.add_flags(flag::kUnfinished.name);
  CampaignResults results;
  Comparer kept;
  for (std::size_t job = 0; job < records.size(); ++job) {
    results.Add(records[job]);
    if (job < 145 || job % 2 == 0) continue;
    EXPECT_EQ(Difference(kept.Rows(results, results, "A"), Comparer().Rows(results, results, "A")),
              "");
  }
}

}  // namespace
}  // namespace paddock
