// What the lab does about devices that fail, change or go away.
#include "tests/coordinator/played_lab.h"

namespace paddock {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using Tallied = std::map<std::string, int>;

class FailoverTest : public PlayedLab {
 protected:
  // Arms A and B in Chromium, and C and D in Firefox.
  Link StartInTwoBrowsers() {
    description_.add_browsers()->set_name("firefox");
    Link agent = Connect("a");
    v1::Campaign campaign = SampleCampaign(4, "rounds = 3");
    for (const int arm : {2, 3}) campaign.mutable_arms(arm)->set_browser("firefox");
    Submit(campaign);
    return agent;
  }

  // Returns the number of the campaigns' jobs that failed.
  int RunWithBrokenFirefox(const Link& agent) {
    int failed = 0;
    for (std::string attempt; !(attempt = AskForJob(agent)).empty();) {
      const bool broken = agent->jobs.back().browser() == "firefox";
      failed += broken && !IsHealthCheck(agent->jobs.back()) ? 1 : 0;
      Report("a", attempt, broken ? FailedReport(v1::ENDING_BROWSER_NOT_STARTED) : SampleReport());
    }
    return failed;
  }

  [[nodiscard]] bool IsHealthCheck(const v1::Job& job) const {
    return job.campaign_key() == health_check_.key();
  }
};

TEST_F(FailoverTest, ACampaignEndsWithoutADeviceThatNeverComesBackThroughRestarts) {
  const Link agent = Connect("a");
  Submit(SampleCampaign(2, "rounds = 2"));
  Report("a", AskForJob(agent));
  lab_->agents.Disconnect(*agent);
  for (int hour = 0; hour < 24; ++hour) {
    Elapse(1h);
    Restart();
  }
  EXPECT_THAT(WaitingFor(), HasSubstr("its agent to connect (last seen at 20"));
  Elapse(1s);
  EXPECT_EQ(Summary().state(), "finished");
  EXPECT_THAT(Summary().not_run_reasons(),
              ElementsAre(HasSubstr("3 jobs on device-1: the device was away")));
  EXPECT_EQ(Tally(), (Tallied{{"counted", 4}, {"device_offline", 3}}));
  EXPECT_THAT(Read().Results("1").front().flags(), testing::Contains("cut_short"));
}

TEST_F(FailoverTest, AnAgentThatNeverAsksForAJobIsGivenUpToo) {
  Connect("a");
  Submit(SampleCampaign(1, "rounds = 1\ndevices.patience = '1s'"));
  Elapse(10min);
  EXPECT_EQ(WaitingFor(), "its agent to ask for the next job");
  Elapse(1s);
  EXPECT_EQ(Tally(), (Tallied{{"device_offline", 1}}));
}

TEST_F(FailoverTest, ABrokenBrowserFailsThreeJobsAndReturnsAfterAHealthCheck) {
  const Link agent = StartInTwoBrowsers();
  EXPECT_EQ(RunWithBrokenFirefox(agent), 3);
  EXPECT_EQ(Status().Describe(1).state(), "quarantined");
  EXPECT_THAT(WaitingFor(), HasSubstr("firefox to pass a health check"));

  Restart();
  const Link mended = Connect("a");
  const std::string check = AskForJob(mended);
  EXPECT_TRUE(IsHealthCheck(mended->jobs.back()));
  EXPECT_EQ(mended->jobs.back().browser(), "firefox");
  Report("a", check, SampleReport({100}));
  EXPECT_EQ(Status().Describe(1).state(), "idle");
  RunAll(mended);
  EXPECT_EQ(Summary().state(), "finished");
}

TEST_F(FailoverTest, ABrowserThatNeverStartedCostsNoArmItsRoundsOnceItIsMended) {
  const Link agent = StartInTwoBrowsers();
  RunWithBrokenFirefox(agent);
  Elapse(10s);
  Report("a", agent->jobs.back().attempt_id(), SampleReport({100}));
  RunAll(agent);
  EXPECT_EQ(Summary().not_run(), 0);
  EXPECT_EQ(Tally()["counted"], 4 * 3 * 4);
}

TEST_F(FailoverTest, FailedHealthChecksComeLessAndLessOften) {
  const Link agent = StartInTwoBrowsers();
  RunWithBrokenFirefox(agent);
  std::vector<int> pauses;
  while (pauses.size() < 9) {
    const std::size_t before = agent->jobs.size();
    for (pauses.push_back(0); agent->jobs.size() == before; ++pauses.back()) Elapse(1s);
    Report("a", agent->jobs.back().attempt_id(), FailedReport(v1::ENDING_BROWSER_EXITED));
    AskForJob(agent);
  }
  EXPECT_THAT(pauses, ElementsAre(10, 20, 40, 80, 160, 320, 640, 900, 900));
}

TEST_F(FailoverTest, TheOtherBrowsersArmsGoOnOnceABrokenOneIsGivenUp) {
  const Link agent = StartInTwoBrowsers();
  RunWithBrokenFirefox(agent);
  Elapse(24h + 1s);
  Report(
      "a", agent->jobs.back().attempt_id(),
      IsHealthCheck(agent->jobs.back()) ? FailedReport(v1::ENDING_BROWSER_EXITED) : SampleReport());
  EXPECT_EQ(RunWithBrokenFirefox(agent), 0);
  EXPECT_EQ(Summary().state(), "finished");
  EXPECT_EQ(Tally()["counted"], 2 * 3 * 4);
  EXPECT_GT(Tally()["device_quarantined"], 0);
}

TEST_F(FailoverTest, WithoutServeABrokenBrowserIsNotWaitedFor) {
  Restart(/*serves_all=*/false);
  EXPECT_EQ(RunWithBrokenFirefox(StartInTwoBrowsers()), 3);
  EXPECT_EQ(Summary().state(), "finished");
  EXPECT_EQ(Tally()["counted"], 2 * 3 * 4);
}

TEST_F(FailoverTest, AnArmsOwnFailuresQuarantineNothing) {
  const Link agent = Connect("a");
  Submit(SampleCampaign(5));
  for (std::string attempt; !(attempt = AskForJob(agent)).empty();) {
    Report("a", attempt, FailedReport(v1::ENDING_PAGE_DIED));
    EXPECT_EQ(Status().Describe(1).state(), "idle");
  }
  EXPECT_EQ(Summary().failed(), 10);
}

TEST_F(FailoverTest, AJobThatSpansASleepIsVoidAndRunAgain) {
  const Link agent = Connect("a");
  Submit(campaign_);
  v1::Report slept = ReportAt(3);
  slept.set_ending(v1::ENDING_SLEPT);
  Report("a", AskForJob(agent), slept);
  RunAll(agent);
  EXPECT_EQ(Tally(),
            (Tallied{{"agent_lost", 1}, {"attempt_failed", 4}, {"counted", 8}, {"superseded", 4}}));
}

TEST_F(FailoverTest, KnowingMoreOrLessOfTheHardwareDropsNoJob) {
  v1::Hardware& hardware = *description_.mutable_hardware();
  hardware.set_chip("QEMU Virtual version 2.5+ f15m107");
  hardware.add_gpus("NVIDIA");
  Connect("a");
  Submit(campaign_);
  const auto connect_as = [&](const std::string& device_class) {
    description_.set_device_class(device_class);
    Connect("a");
    return Tally()["hardware_changed"];
  };

  hardware.set_vague(true);
  EXPECT_EQ(connect_as("linux/sample/only-1"), 0);
  hardware.set_chip(hardware.chip() + " on Intel");
  hardware.set_gpus(0, "NVIDIA GeForce RTX 5060 Ti 2d04");
  hardware.set_gpu_memory_gib(8);
  EXPECT_EQ(connect_as("linux/exact/only-1"), 0);
  hardware.set_gpus(0, "AMD 7590:c0");
  EXPECT_EQ(connect_as("linux/other/only-2"), 2);
}

TEST_F(FailoverTest, NewHardwareIsANewClassAndOldResultsKeepTheirs) {
  const Link before = Connect("a");
  Submit(campaign_);
  Report("a", AskForJob(before));
  description_.set_device_class("linux/better");
  const Link after = Connect("a");
  EXPECT_EQ(Tally(), (Tallied{{"counted", 4}, {"hardware_changed", 1}}));
  Submit(SampleCampaign(1));
  RunAll(after);
  for (const v1::ResultRow& row : Read().Results("1"))
    EXPECT_EQ(row.device_class(), "linux/sample");
  EXPECT_EQ(Read().Results("2").front().device_class(), "linux/better");
  EXPECT_EQ(lab_->candidates.All().size(), 1);
}

TEST_F(FailoverTest, SomeOfEachClassAreTheLeastBusyAndOneThatIsLostHasAReplacement) {
  const Link first = Connect("a");
  const Link second = Connect("b");
  description_.set_device_class("linux/other");
  Connect("c");
  Submit(SampleCampaign(1, "rounds = 1\ndevices.per_class = 1"));
  EXPECT_THAT(Included("per_class = 1"), ElementsAre("device-1-3", "device-1-2"));
  EXPECT_EQ(AskForJob(second), "");
  Revoke("a", "stolen");
  lab_->Committed();
  EXPECT_TRUE(first->closed);
  EXPECT_EQ(second->jobs.size(), 1);
  EXPECT_EQ(Tally(), (Tallied{{"device_revoked", 1}, {"pending", 2}}));
}

TEST_F(FailoverTest, AReplacementCountsInPlaceOfADeviceOnceItHasMeasuredAsMuch) {
  description_.add_browsers()->set_name("firefox");
  const Link first = Connect("a");
  const Link spare = Connect("b");
  v1::Campaign campaign = SampleCampaign(3, "rounds = 2\ndevices.per_class = 1");
  campaign.mutable_arms(1)->set_browser("firefox");
  campaign.mutable_arms(2)->set_browser("safari");
  Submit(campaign);
  Report("a", ReportAndTakeNext("a", AskForJob(first), ReportAt(500)), ReportAt(500));
  description_.mutable_browsers()->RemoveLast();
  Connect("a");
  Elapse(24h + 1s);
  EXPECT_EQ(Status().Show(1).events().rbegin()->what(),
            "device-1-2 stands in for it in campaign 1");
  EXPECT_EQ(Tally()["counted"], 8);

  RunAll(spare);
  EXPECT_EQ(
      Tally(),
      (Tallied{{"browser_lost", 2}, {"browser_missing", 4}, {"counted", 16}, {"replaced", 8}}));
  EXPECT_EQ(Read().Results("1").front().decode_tok_s(), 100);
}

TEST_F(FailoverTest, ArmsThatRanOnDifferentDevicesAreFlagged) {
  const Link lacking = Connect("a");
  description_.add_browsers()->set_name("firefox");
  const Link whole = Connect("b");
  v1::Campaign campaign = campaign_;
  campaign.mutable_arms(1)->set_browser("firefox");
  Submit(campaign);
  RunAll(whole);
  EXPECT_THAT(Read().Results("1").front().flags(),
              testing::Not(testing::Contains("uneven_devices")));
  RunAll(lacking);
  for (const v1::ResultRow& row : Read().Results("1")) {
    EXPECT_THAT(row.flags(), testing::Contains("uneven_devices"));
  }
}

}  // namespace
}  // namespace paddock
