// Strategies that decide on each round by the results so far.
#include <absl/strings/str_replace.h>

#include "coordinator/campaign/strategies/strategy.h"
#include "coordinator/results/verdicts.h"
#include "tests/coordinator/played_lab.h"

namespace paddock {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

void StartWithThreeRounds(JobList& jobs) {
  jobs.AddRoundsUpTo(3, 0, jobs.AllArms());
  jobs.AddFinalChecks();
}

void AddRound(JobList& jobs, const std::set<std::uint32_t>& arms) {
  jobs.AddRoundsUpTo(jobs.RoundsOf(0) + 1, 0, arms);
}

// Against A. An arm that is decided drops out.
void GoOnUntilDecided(JobList& jobs, ResultsSoFar& results) {
  std::set<std::uint32_t> arms = {0};
  for (const v1::Comparison& row : results.OfDevice().Comparisons("A")) {
    if (OutcomeOf(row) == CheckOutcome::kUndecided) arms.insert(row.arm().front() - 'A');
  }
  if (arms.size() > 1) AddRound(jobs, arms);
}

class StrategyTest : public PlayedLab {
 protected:
  ~StrategyTest() override { Strategies() = built_in_; }

  void Start(void (*go_on)(JobList&, ResultsSoFar&)) {
    Strategies().insert(Strategies().begin(), {.takes = [](const v1::Campaign&) { return true; },
                                               .start = StartWithThreeRounds,
                                               .go_on = go_on});
    // The second has turn 1, which a restart must not forget.
    Connect("a");
    Connect("b");
    Submit(SampleCampaign(3, "", "webgpu"));
  }

  // B takes twice as long as A. C is as fast as A, but noisy.
  static v1::Report ReportOf(const Job& job) {
    if (job.pass != Pass::kTimed) return CheckReport(job.pass);
    const double wobble = job.round % 2 == 0 ? 1 : -1;
    return ReportAt(std::array{100 + (0.1 * wobble), 50.0, 100 + (5 * wobble)}.at(job.arm));
  }

  // Runs the agent's jobs. Gives their arms, with a space after each round, and checks in lower
  // case.
  std::string Run(const std::string& agent, bool restarting = false, int most = 1000) {
    const DeviceId device = lab_->devices.OfAgent(agent).at(0);
    std::string order;
    std::uint32_t block = 0;
    std::string attempt = AskForJob(Connect(agent));
    for (; !attempt.empty() && most > 0; --most) {
      const Job job = lab_->scheduler.JobOf(*lab_->scheduler.LeaseOf(device));
      if (std::exchange(block, job.block) != job.block) order += ' ';
      order += static_cast<char>((job.pass == Pass::kTimed ? 'A' : 'a') + job.arm);
      attempt = ReportAndTakeNext(agent, attempt, ReportOf(job));
      if (!restarting) continue;
      Restart();
      Connect(agent, {attempt});
    }
    return order;
  }

  std::uint32_t StoredRounds(DeviceId device) {
    return std::ranges::max(store::LoadJobs(*database_, 1, device), {}, &Job::round).round;
  }

  std::string LastEvent(DeviceId device) { return Status().Show(device).events().rbegin()->what(); }

  const std::vector<Strategy> built_in_ = Strategies();
};

TEST_F(StrategyTest, GoesOnUntilEachArmIsDecidedAcrossRestartsAndThenChecks) {
  Start(GoOnUntilDecided);
  const std::string order = Run("b", /*restarting=*/true);
  EXPECT_THAT(order, testing::MatchesRegex("([ABC]{3} ){3}(AC |CA )+aa bb cc"));
  EXPECT_THAT(absl::StrReplaceAll(order, {{" ", ""}}),
              testing::Not(testing::ContainsRegex("AA|BB|CC")));
  EXPECT_THAT(Run("a"), testing::EndsWith("a b c"));
  EXPECT_EQ(StoredRounds(1), StoredRounds(2));
  EXPECT_EQ(Summary().state(), "finished");

  std::vector<std::string> outcomes;
  for (const v1::Comparison& row : Read().Comparisons("1", "A")) {
    if (!row.outcome().empty() && row.metric() == "decode_tok_s")
      outcomes.push_back(row.arm() + " " + row.outcome());
  }
  EXPECT_THAT(outcomes, ElementsAre("B regression", "C pass"));
}

TEST_F(StrategyTest, RoundsThatComeOneByOneAreInterleavedAsIfPlannedAtOnce) {
  Start([](JobList& jobs, ResultsSoFar&) {
    if (jobs.RoundsOf(0) < jobs.campaign().rounds()) AddRound(jobs, jobs.AllArms());
  });
  Run("b", /*restarting=*/true);
  Strategies() = built_in_;
  Connect("a");
  Submit(SampleCampaign(3, "", "webgpu"));
  const auto timed_arms = [&](CampaignId campaign) {
    std::vector<std::uint32_t> arms;
    for (const Job& job : store::LoadJobs(*database_, campaign, 2)) {
      if (job.pass == Pass::kTimed) arms.push_back(job.arm);
    }
    return arms;
  };
  EXPECT_EQ(timed_arms(1), timed_arms(2));
}

TEST_F(StrategyTest, ARoundIsStoredWithTheReportThatLedToItOrNotAtAll) {
  Start(GoOnUntilDecided);
  Run("a", /*restarting=*/false, /*most=*/8);
  const Job last = lab_->scheduler.JobOf(*lab_->scheduler.LeaseOf(1));
  v1::SubmitReportRequest request;
  (*request.mutable_report() = ReportOf(last)).set_attempt_id(last.attempt_id);
  const auto accept = [&](LabState& lab) { lab.agents.AcceptReport("a", request); };

  std::vector<Task> batch = {{.work = accept}, {.work = [&](LabState&) {
                               EXPECT_EQ(StoredRounds(1), 4);
                               throw StoreError("the disk is full");
                             }}};
  committer_->Run(batch);
  EXPECT_EQ(StoredRounds(1), 3);

  now_ += std::chrono::seconds(1);
  batch = {{.work = accept}};
  committer_->Run(batch);
  EXPECT_EQ(StoredRounds(1), 4);
}

TEST_F(StrategyTest, OnceItHasEndedItIsNotAskedAgain) {
  static int asked = 0;
  asked = 0;
  Start([](JobList&, ResultsSoFar&) { ++asked; });
  EXPECT_THAT(Run("a", /*restarting=*/true), testing::EndsWith("cc"));
  EXPECT_EQ(asked, 1);
}

TEST_F(StrategyTest, ItSeesTheRoundsOfItsClass) {
  Start([](JobList& jobs, ResultsSoFar& results) {
    if (results.OfClass().Comparisons("A").front().n() < 8) AddRound(jobs, jobs.AllArms());
  });
  Run("a", /*restarting=*/false, /*most=*/9);
  Run("b");
  EXPECT_EQ(StoredRounds(2), 5);
}

TEST_F(StrategyTest, RoundsEndWhenNoArmCanRunAndNoneComesAfterACancellation) {
  Start([](JobList& jobs, ResultsSoFar&) { AddRound(jobs, jobs.AllArms()); });
  const Link failing = Connect("a");
  for (std::string attempt; !(attempt = AskForJob(failing)).empty();) {
    Report("a", attempt, FailedReport(v1::ENDING_PAGE_DIED));
  }
  EXPECT_EQ(StoredRounds(1), 3);

  Run("b", /*restarting=*/false, /*most=*/14);
  Campaigns().Cancel(kAda, "1");
  Report("b", std::string(lab_->scheduler.LeaseOf(2)->attempt_id()));
  EXPECT_EQ(StoredRounds(2), 5);
  EXPECT_EQ(Summary().state(), "cancelled");
}

TEST_F(StrategyTest, OneThatFailsCostsNoReport) {
  Start([](JobList&, ResultsSoFar& results) { results.OfDevice().Comparisons("misspelt"); });
  EXPECT_THAT(Run("a"), testing::EndsWith("cc"));
  EXPECT_EQ(Summary().measured(), 9);
  EXPECT_THAT(LastEvent(1),
              testing::AllOf(HasSubstr("campaign 1 end early"), HasSubstr("misspelt")));
}

TEST_F(StrategyTest, ItCantPassTheLimitOnJobs) {
  Start([](JobList& jobs, ResultsSoFar&) { jobs.AddRoundsUpTo(20'000, 0, jobs.AllArms()); });
  Run("a");
  EXPECT_EQ(StoredRounds(1), 3);
  EXPECT_THAT(LastEvent(1), HasSubstr("at most 50000 jobs"));
}

}  // namespace
}  // namespace paddock
