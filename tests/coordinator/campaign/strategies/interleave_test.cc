#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "coordinator/scheduler/device_queue.h"
#include "proto/base/random_id.h"
#include "tests/coordinator/property.h"
#include "tests/coordinator/samples.h"

namespace paddock {
namespace {

std::vector<Job> JobsOf(const v1::Campaign& campaign) {
  return PlaceCampaign(campaign, {SampleDevice()}).front().jobs;
}

TEST(Rule_interleave, EveryRoundHasEachArmOnceAndNoArmFollowsItself) {
  ExpectAlways([] {
    const int arms = Between(2, 12);
    const int rounds = Between(1, 9);
    const std::vector<Job> jobs = JobsOf(
        SampleCampaign(arms, fmt::format("name = 'c{}'\nrounds = {}", Between(0, 99), rounds)));
    RC_ASSERT(std::cmp_equal(jobs.size(), arms * rounds));
    std::set<std::pair<std::uint32_t, std::uint32_t>> seen;
    for (const Job& job : jobs) {
      RC_ASSERT(job.round == job.sequence / arms + 1);
      RC_ASSERT(seen.emplace(job.round, job.arm).second);
      if (job.sequence > 0) RC_ASSERT(jobs[job.sequence - 1].arm != job.arm);
    }
  });
}

TEST(Rule_interleave, ThreeOrMoreArmsTakeEachPlaceEquallyOften) {
  for (const int arms : {3, 4, 6}) {
    std::map<std::pair<std::uint32_t, std::uint32_t>, int> times;
    for (const Job& job : JobsOf(SampleCampaign(arms, "rounds = 12"))) {
      ++times[{job.arm, job.sequence % arms}];
    }
    EXPECT_THAT(times, testing::Each(testing::Pair(testing::_, 12 / arms)));
  }
}

TEST(Rule_interleave, WithTwoArmsTheLeaderAlternatesBetweenDevicesAndWorkloads) {
  const v1::Campaign campaign = SampleCampaign(
      2, "rounds = 1\nworkload = [{name = 'x', prompt = 'x'}, {name = 'y', prompt = 'y'}]");
  const auto placements = PlaceCampaign(
      campaign, {SampleDevice(1, "same"), SampleDevice(2, "other"), SampleDevice(3, "same")});
  ASSERT_EQ(placements[1].device.id, 1);
  ASSERT_EQ(placements[2].device.id, 3);
  EXPECT_NE(placements[1].jobs[0].arm, placements[2].jobs[0].arm);
  EXPECT_NE(placements[1].jobs[0].arm, placements[1].jobs[2].arm);
}

TEST(Rule_interleave, HoldsThroughFailuresRepeatsAndRestarts) {
  ExpectAlways([] {
    DeviceQueue queue(
        JobsOf(SampleCampaign(Between(2, 5), fmt::format("rounds = {}", Between(1, 6)))));
    const auto ignore = [](const Job&) {};
    std::optional<std::uint32_t> last_arm;
    while (!queue.finished()) {
      if (Between(0, 3) == 0) queue = DeviceQueue(queue.jobs());
      const bool has_choice = queue.QueuedInBlock().size() > 1;
      const bool starts_round = !queue.mid_block();
      const Job job = queue.Lease(RandomId(), ignore);
      RC_ASSERT(job.arm != last_arm || (starts_round && !has_choice));
      RC_ASSERT(job.attempt <= 3U);
      last_arm = job.arm;
      const std::array<Outcome, 3> failures = {{{JobState::kArmFailed, "timeout"},
                                                {JobState::kLabFault, "browser_failed"},
                                                {JobState::kLabFault, ""}}};
      queue.Settle(job.sequence, Between(0, 2) == 0 ? failures.at(Between(0, 2)) : Outcome(), {},
                   ignore);
    }
    RC_ASSERT(std::ranges::none_of(queue.jobs(), &Job::pending));
  });
}

TEST(Rule_interleave, BuildsOfOneArmRunSideBySideAndTakeTurnsToLead) {
  ExpectAlways([] {
    const int models = Between(1, 5);
    const int engines = Between(2, 3);
    v1::Campaign campaign =
        SampleCampaign(models * engines,
                       fmt::format("name = 'c{}'\nrounds = {}", Between(0, 99), models * engines));
    while (campaign.engines_size() < engines) campaign.add_engines();
    for (int arm = 0; arm < campaign.arms_size(); ++arm) {
      campaign.mutable_arms(arm)->set_model(arm / engines);
      campaign.mutable_arms(arm)->set_engine(arm % engines);
    }
    const std::vector<Job> jobs = JobsOf(campaign);
    std::set<std::pair<std::uint32_t, std::uint32_t>> places;
    for (const Job& job : jobs) {
      if (job.sequence > 0) RC_ASSERT(jobs[job.sequence - 1].arm != job.arm);
      RC_ASSERT(jobs[job.sequence - job.sequence % engines].arm / engines == job.arm / engines);
      places.emplace(job.arm, job.sequence % campaign.arms_size());
    }
    if (campaign.arms_size() > 2) RC_ASSERT(places.size() == jobs.size());
  });
}

TEST(SupportMode, FinishesWithEachModelInTurnFromTheSmallest) {
  v1::Campaign campaign = SampleCampaign(
      3, "mode = 'support'\nworkload = [{name = 'x', prompt = 'x'}, {name = 'y', prompt = 'y'}]",
      "webgpu");
  campaign.mutable_models(0)->mutable_files(0)->set_size_bytes(3000);
  campaign.mutable_models(1)->mutable_files(0)->set_size_bytes(2000);
  std::string arms;
  for (const Job& job : JobsOf(campaign)) arms += campaign.arms(static_cast<int>(job.arm)).name();
  EXPECT_EQ(arms, "CCCCBBBBAAAA");
}

}  // namespace
}  // namespace paddock
