#include "coordinator/scheduler/scheduler.h"

#include "coordinator/campaign/spec/modes.h"
#include "coordinator/scheduler/device_health.h"
#include "coordinator/scheduler/time_left.h"
#include "proto/base/random_id.h"
#include "tests/coordinator/samples.h"

namespace paddock {
namespace {

using namespace std::chrono_literals;

const Outcome kTimeout = {JobState::kArmFailed, "timeout"};
const Outcome kLabFault = {JobState::kLabFault, ""};

class SchedulerTest : public testing::Test, public Journal {
 public:
  void SaveJob(CampaignId campaign, DeviceId /*device*/, const Job& job) override {
    saved_[{campaign, job.sequence}] = job;
  }
  void SaveQueue(CampaignId /*campaign*/, DeviceId /*device*/,
                 const QueueState& /*state*/) override {}
  void FinishCampaign(CampaignId campaign) override { finished_.push_back(campaign); }

 protected:
  // Two arms, with A leading.
  void Submit(CampaignId id, const std::string& options, bool dispatch = true) {
    const v1::Campaign campaign = SampleCampaign(2, options);
    std::vector<Job> jobs = PlaceCampaign(campaign, {SampleDevice()}).front().jobs;
    for (Job& job : jobs) job.arm = job.sequence % 2;
    scheduler_.Add(id, {.priority = campaign.priority(), .yields = ModeOf(campaign).yields},
                   {{1, DeviceQueue(jobs)}}, kStart);
    if (dispatch) scheduler_.Dispatch(id, kStart);
  }

  // Runs the next job, and names it as arm and round, with ' for each repeat.
  std::string Step(const Outcome& outcome = {}) {
    const Lease* lease = scheduler_.Grant(1, RandomId(), kStart);
    if (lease == nullptr) return "";
    const Job job = scheduler_.JobOf(*lease);
    last_campaign_ = lease->campaign();
    scheduler_.Settle(job.attempt_id, outcome, kStart + 10s);
    return fmt::format("{}{}{}", static_cast<char>('A' + job.arm), job.round,
                       std::string(job.attempt - 1, '\''));
  }

  std::string Rest(const Outcome& outcome = {}) {
    std::string order;
    for (std::string job; !(job = Step(outcome)).empty();) order += job + " ";
    return order;
  }

  static constexpr Instant kStart{};
  Scheduler scheduler_{*this};
  std::map<std::pair<CampaignId, std::uint32_t>, Job> saved_;
  std::vector<CampaignId> finished_;
  CampaignId last_campaign_ = 0;
};

TEST_F(SchedulerTest, ADeviceHoldsOneLeaseAtATime) {
  Submit(1, "rounds = 1");
  Submit(2, "rounds = 1");
  EXPECT_NE(scheduler_.Grant(1, "first", kStart), nullptr);
  EXPECT_EQ(scheduler_.Grant(1, "second", kStart), nullptr);
}

TEST_F(SchedulerTest, ALeaseLapsesUnlessRenewed) {
  Submit(1, "rounds = 1");
  scheduler_.Grant(1, "attempt", kStart);
  scheduler_.Find("attempt")->Renew(v1::PHASE_COOLDOWN, 0, kStart + 30s);
  EXPECT_TRUE(scheduler_.Lapsed(kStart + 30s + kLeaseDuration).empty());
  EXPECT_EQ(scheduler_.Lapsed(kStart + 31s + kLeaseDuration).size(), 1);
}

// When the lease lapses, for an agent whose heartbeats say what `heard` gives for each second.
std::chrono::seconds LapsesAfter(const std::function<std::pair<v1::Phase, int>(int)>& heard) {
  Lease lease("attempt", 1, 1, 0, {.cooldown = 100s, .timeout = 15min}, {});
  for (int second = 0;; second += 5) {
    const Instant now{std::chrono::seconds(second)};
    lease.Renew(heard(second).first, heard(second).second, now);
    if (lease.Lapse(now)) return std::chrono::seconds(second - 5);
  }
}

TEST(LeaseTest, HeartbeatsAloneDontKeepIt) {
  const auto stuck_in = [](v1::Phase phase) {
    return LapsesAfter([=](int) { return std::pair(phase, 0); });
  };
  EXPECT_EQ(stuck_in(v1::PHASE_UNSPECIFIED), 10min);
  EXPECT_EQ(stuck_in(v1::PHASE_WAIT), 24h);
  EXPECT_EQ(stuck_in(v1::PHASE_COOLDOWN), 100s + 15min);
  EXPECT_EQ(stuck_in(v1::PHASE_DECODE), 25min);
  EXPECT_EQ(LapsesAfter([](int second) {
              return std::pair(second % 2 == 0 ? v1::PHASE_DECODE : v1::PHASE_FETCH, second);
            }),
            25min);
}

TEST(LeaseTest, ItOutlastsTheWaitForQuiet) {
  Lease lease("attempt", 1, 1, 0, {.cooldown = 1h, .timeout = 1min}, {});
  lease.Renew(v1::PHASE_COOLDOWN, 0, Instant());
  lease.Renew(v1::PHASE_QUIET_GATE, 0, Instant(65min));
  lease.Renew(v1::PHASE_QUIET_GATE, 0, Instant(125min));
  EXPECT_FALSE(lease.Lapse(Instant(125min)));
  lease.Renew(v1::PHASE_QUIET_GATE, 0, Instant(140min));
  EXPECT_TRUE(lease.Lapse(Instant(140min)));
}

TEST(LeaseTest, AFetchLastsAsLongAsItMovesBytes) {
  EXPECT_EQ(
      LapsesAfter([](int second) { return std::pair(v1::PHASE_FETCH, std::min(second, 36'000)); }),
      11h);
}

TEST_F(SchedulerTest, PriorityDecidesBetweenRounds) {
  Submit(1, "rounds = 2");
  Step();
  Submit(2, "rounds = 1\npriority = 1");
  std::vector<CampaignId> order;
  while (!Step().empty()) order.push_back(last_campaign_);
  EXPECT_THAT(order, testing::ElementsAre(1, 2, 2, 1, 1));
}

TEST_F(SchedulerTest, APausedRoundGoesOnUnlessAnotherCampaignCameBetween) {
  Submit(1, "rounds = 2");
  Step();
  scheduler_.SetPaused(1, true);
  EXPECT_EQ(Step(), "");
  scheduler_.SetPaused(1, false);
  EXPECT_EQ(Step(), "B1");
  EXPECT_EQ(Step(), "A2");
  scheduler_.SetPaused(1, true);
  Submit(2, "rounds = 1");
  EXPECT_EQ(Rest(), "A1 B1 ");
  scheduler_.SetPaused(1, false);
  EXPECT_EQ(Rest(), "B2' A2' ");
}

TEST_F(SchedulerTest, AJobLeftToARepeatThatNeverComesSaysWhy) {
  Submit(1, "rounds = 2");
  Step({JobState::kInterrupted, ""});
  scheduler_.Close({1, 1}, not_run::kCancelled, kStart);
  EXPECT_EQ((saved_[{1, 1}].reason), "cancelled");
  EXPECT_THAT(finished_, testing::ElementsAre(1));
}

TEST_F(SchedulerTest, AnArmsFailureIsAResultAndIsNotRetried) {
  Submit(1, "rounds = 2");
  EXPECT_EQ(Step(kTimeout), "A1");
  EXPECT_EQ(Rest(), "B1 A2 B2 ");
  EXPECT_THAT(finished_, testing::ElementsAre(1));
}

TEST_F(SchedulerTest, ALabFaultRepeatsTheWholeRoundAtTheEnd) {
  Submit(1, "rounds = 2");
  Step(kLabFault);
  EXPECT_EQ(Rest(), "B1 A2 B2 A1' B1' ");
}

TEST_F(SchedulerTest, ARoundIsRepeatedTwiceAtMost) {
  Submit(1, "rounds = 1");
  EXPECT_EQ(Rest(kLabFault), "A1 B1 A1' B1' A1'' B1'' ");
}

TEST_F(SchedulerTest, AHotStartRepeatsItsRoundOnce) {
  Submit(1, "rounds = 1");
  EXPECT_EQ(Rest({JobState::kMeasured, kHotStart}), "A1 B1 A1' B1' ");
}

TEST_F(SchedulerTest, InterruptionsUseUpNoRepeats) {
  Submit(1, "rounds = 1");
  for (int times = 0; times < 4; ++times) Step({JobState::kInterrupted, ""});
  EXPECT_EQ(Rest(), "A1'''' B1'''' ");
}

TEST_F(SchedulerTest, AnInterruptedRoundIsLeftToItsRepeat) {
  Submit(1, "rounds = 2");
  Step({JobState::kInterrupted, ""});
  EXPECT_EQ(Rest(), "B2 A2 B1' A1' ");
}

TEST_F(SchedulerTest, TwoFailuresWithOneCauseStopAnArm) {
  Submit(1, "rounds = 4");
  for (const Outcome& outcome : {kTimeout, Outcome(), kTimeout}) Step(outcome);
  EXPECT_EQ(Rest(), "B2 B3 B4 ");
  EXPECT_EQ((saved_[{1, 4}].state), JobState::kNotRun);
  EXPECT_EQ((saved_[{1, 4}].reason), "failed_twice");
}

TEST_F(SchedulerTest, FailuresWithDifferentCausesStopNothing) {
  Submit(1, "rounds = 3");
  for (const Outcome& outcome : {kTimeout, Outcome(), Outcome{JobState::kArmFailed, "wasm_trap"}}) {
    Step(outcome);
  }
  EXPECT_EQ(Rest(), "B2 A3 B3 ");
}

TEST_F(SchedulerTest, NoRoundIsRepeatedForAnArmThatIsStopped) {
  Submit(1, "rounds = 5");
  for (int round = 1; round <= 4; ++round) {
    Step({JobState::kLabFault, "browser_failed"});
    Step();
  }
  EXPECT_EQ(Rest(), "B5 ");
}

TEST_F(SchedulerTest, AnArmOutlastsTheLabFaultsThatQuarantine) {
  Submit(1, "rounds = 4");
  for (int round = 1; round <= DeviceHealth::kFaultsThatQuarantine; ++round) {
    Step({JobState::kLabFault, "browser_failed"});
    Step();
  }
  EXPECT_EQ(Step(), "A4");
}

TEST_F(SchedulerTest, AnotherCampaignNeverSplitsARound) {
  Submit(1, "rounds = 1", /*dispatch=*/false);
  Submit(2, "rounds = 2");
  Step();
  scheduler_.Dispatch(1, kStart);
  EXPECT_EQ(Step(), "B1");
  EXPECT_EQ(last_campaign_, 2);
  Step();
  EXPECT_EQ(last_campaign_, 1);
}

TEST_F(SchedulerTest, OtherCampaignsGoBetweenTheJobsOfASweep) {
  Submit(1, "mode = 'support'");
  Step();
  Submit(2, "rounds = 1");
  Step();
  EXPECT_EQ(last_campaign_, 2);
}

TEST_F(SchedulerTest, TimeLeftFollowsTheJobsSoFar) {
  Submit(1, "rounds = 3");
  Step();
  const QueueProgress progress =
      ProgressOf(SampleCampaign(2, "rounds = 3"), scheduler_.QueuesOf(1)->at(1));
  EXPECT_EQ(progress.jobs_done, 1);
  EXPECT_EQ(progress.jobs_left, 5);
  EXPECT_EQ(progress.time_left, 50s);
}

}  // namespace
}  // namespace paddock
