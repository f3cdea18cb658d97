// Steering of devices and campaigns, and what the lab does about devices that fail.
#include "tests/coordinator/played_lab.h"

namespace paddock {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using Tallied = std::map<std::string, int>;

template <typename Request>
Request About(const std::string& device) {
  Request request;
  request.add_devices(device);
  return request;
}

class FleetTest : public PlayedLab {
 protected:
  void Drain(const std::string& reason) {
    auto request = About<v1::DrainDevicesRequest>("device-1");
    request.set_reason(reason);
    lab_->device_control.Drain(kAda, request);
  }

  void Resume() {
    lab_->device_control.Resume(kAda, About<v1::ResumeDevicesRequest>("device-1"));
    lab_->Committed();
  }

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

  std::vector<std::string> Included(const std::string& devices) {
    std::vector<std::string> names;
    for (const Placement& placement :
         PlaceCampaign(SampleCampaign(1, "[devices]\n" + devices), lab_->candidates.All())) {
      if (!placement.jobs.empty()) names.push_back(placement.device.name);
    }
    return names;
  }
};

TEST_F(FleetTest, ACampaignTakesTheDevicesWithAllItsLabels) {
  Connect("a");
  Connect("b");
  auto request = About<v1::LabelDevicesRequest>("device-1");
  request.add_add(" rack-1 ");
  request.add_add("quiet");
  lab_->device_control.Label(kAda, request);
  Restart();
  Connect("a");
  Connect("b");
  EXPECT_THAT(Included("labels = ['rack-1', 'quiet']"), ElementsAre("device-1"));
  EXPECT_THAT(Included("labels = ['rack-1', 'loud']"), ElementsAre());
}

TEST_F(FleetTest, AChangeToSeveralDevicesIsAllOrNothing) {
  Connect("a");
  auto request = About<v1::DrainDevicesRequest>("device-1");
  request.add_devices("nobody");
  EXPECT_EQ(ErrorOf([&] { lab_->device_control.Drain(kAda, request); }).code(),
            ErrorCode::kNotFound);
  EXPECT_EQ(ErrorOf([&] { Drain("two\nlines"); }).code(), ErrorCode::kInvalidArgument);
  EXPECT_EQ(Status().Describe(1).state(), "idle");
}

TEST_F(FleetTest, ADrainedDeviceFinishesItsJobAndSaysWhyItTakesNoMore) {
  const Link agent = Connect("a");
  Submit(campaign_);
  const std::string attempt = AskForJob(agent);
  Drain("new fan");
  EXPECT_EQ(ReportAndTakeNext("a", attempt), "");
  EXPECT_EQ(AskForJob(agent), "");
  EXPECT_THAT(WaitingFor(), HasSubstr("drained by ada: new fan"));
  EXPECT_THAT(Included("offline = true"), ElementsAre());
  Resume();
  EXPECT_EQ(agent->jobs.size(), 2);
  EXPECT_EQ(Status().Show(1).events().rbegin()->what(), "resumed by ada");
}

TEST_F(FleetTest, ACampaignEndsWithoutADeviceThatNeverComesBackThroughRestarts) {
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

TEST_F(FleetTest, PatienceRunsNeitherInAPauseNorBehindAnotherCampaign) {
  const Link agent = Connect("a");
  Submit(SampleCampaign(1, "devices.patience = '10s'"));
  Campaigns().Pause(kAda, "1");
  Elapse(1h);
  Submit(SampleCampaign(1, "priority = 1"));
  Campaigns().Resume(kAda, "1");
  AskForJob(agent);
  Elapse(59s);
  EXPECT_EQ(WaitingFor(), "campaign 2 (sample), which goes first");
}

TEST_F(FleetTest, AnAgentThatNeverAsksForAJobIsGivenUpToo) {
  Connect("a");
  Submit(SampleCampaign(1, "rounds = 1\ndevices.patience = '1s'"));
  Elapse(10min);
  EXPECT_EQ(WaitingFor(), "its agent to ask for the next job");
  Elapse(1s);
  EXPECT_EQ(Tally(), (Tallied{{"device_offline", 1}}));
}

TEST_F(FleetTest, ABrokenBrowserFailsThreeJobsAndReturnsAfterAHealthCheck) {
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

TEST_F(FleetTest, ABrowserThatNeverStartedCostsNoArmItsRoundsOnceItIsMended) {
  const Link agent = StartInTwoBrowsers();
  RunWithBrokenFirefox(agent);
  Elapse(10s);
  Report("a", agent->jobs.back().attempt_id(), SampleReport({100}));
  RunAll(agent);
  EXPECT_EQ(Summary().not_run(), 0);
  EXPECT_EQ(Tally()["counted"], 4 * 3 * 4);
}

TEST_F(FleetTest, FailedHealthChecksComeLessAndLessOften) {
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

TEST_F(FleetTest, TheOtherBrowsersArmsGoOnOnceABrokenOneIsGivenUp) {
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

TEST_F(FleetTest, WithoutServeABrokenBrowserIsNotWaitedFor) {
  Restart(/*serves_all=*/false);
  EXPECT_EQ(RunWithBrokenFirefox(StartInTwoBrowsers()), 3);
  EXPECT_EQ(Summary().state(), "finished");
  EXPECT_EQ(Tally()["counted"], 2 * 3 * 4);
}

TEST_F(FleetTest, AnArmsOwnFailuresQuarantineNothing) {
  const Link agent = Connect("a");
  Submit(SampleCampaign(5));
  for (std::string attempt; !(attempt = AskForJob(agent)).empty();) {
    Report("a", attempt, FailedReport(v1::ENDING_PAGE_DIED));
    EXPECT_EQ(Status().Describe(1).state(), "idle");
  }
  EXPECT_EQ(Summary().failed(), 10);
}

TEST_F(FleetTest, AJobThatSpansASleepIsVoidAndRunAgain) {
  const Link agent = Connect("a");
  Submit(campaign_);
  v1::Report slept = ReportAt(3);
  slept.set_ending(v1::ENDING_SLEPT);
  Report("a", AskForJob(agent), slept);
  RunAll(agent);
  EXPECT_EQ(Tally(),
            (Tallied{{"agent_lost", 1}, {"attempt_failed", 4}, {"counted", 8}, {"superseded", 4}}));
}

TEST_F(FleetTest, KnowingMoreOrLessOfTheHardwareDropsNoJob) {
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

TEST_F(FleetTest, ALeaseOutlastsTheWaitForQuiet) {
  Lease lease("attempt", 1, 1, 0, {.cooldown = 1h, .timeout = 1min}, {});
  lease.Renew(v1::PHASE_COOLDOWN, 0, Instant());
  lease.Renew(v1::PHASE_QUIET_GATE, 0, Instant(65min));
  lease.Renew(v1::PHASE_QUIET_GATE, 0, Instant(125min));
  EXPECT_FALSE(lease.Lapse(Instant(125min)));
  lease.Renew(v1::PHASE_QUIET_GATE, 0, Instant(140min));
  EXPECT_TRUE(lease.Lapse(Instant(140min)));
}

TEST_F(FleetTest, NewHardwareIsANewClassAndOldResultsKeepTheirs) {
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

TEST_F(FleetTest, CancellingRevokesTheRunningJobAtOnceAndKeepsWhatWasMeasured) {
  const Link agent = Connect("a");
  Submit(SampleCampaign(2, "rounds = 2"));
  const std::string running = ReportAndTakeNext("a", AskForJob(agent));
  Campaigns().Cancel(kAda, "1");
  lab_->Committed();
  EXPECT_THAT(agent->revoked, ElementsAre(running));
  EXPECT_EQ(Summary().state(), "ending");
  Restart();
  Report("a", running, FailedReport(v1::ENDING_INTERRUPTED));
  EXPECT_EQ(Summary().state(), "cancelled");
  EXPECT_EQ(Summary().measured() + Summary().failed() + Summary().not_run(), 4);
  EXPECT_EQ(ErrorOf([&] { Campaigns().Pause(kAda, "1"); }).code(), ErrorCode::kFailedPrecondition);
}

TEST_F(FleetTest, ARepeatThatIsCutShortDoesNotReplaceAWholeRound) {
  const Link agent = Connect("a");
  Submit(campaign_);
  v1::Report hot = SampleReport();
  hot.mutable_state_before()->mutable_thermal()->set_value("serious");
  Report("a", AskForJob(agent), hot);
  Report("a", AskForJob(agent));
  Report("a", AskForJob(agent));
  Campaigns().Cancel(kAda, "1");
  EXPECT_EQ(Tally(), (Tallied{{"cancelled", 1}, {"counted", 8}, {"superseded", 4}}));
}

TEST_F(FleetTest, ADeadlineEndsEvenAPausedCampaign) {
  Connect("a");
  Submit(SampleCampaign(1, "deadline = '2d'"));
  Campaigns().Pause(kAda, "1");
  Elapse(48h - 1s);
  Restart();
  EXPECT_EQ(Summary().state(), "paused");
  Elapse(1s);
  EXPECT_EQ(Summary().state(), "expired");
  EXPECT_EQ(Tally(), (Tallied{{"deadline", 6}}));
  EXPECT_THAT(ErrorOf([&] { Submit(SampleCampaign(1, "deadline = 2020-01-01T00:00:00Z")); }).what(),
              HasSubstr("`deadline` passed"));
}

TEST_F(FleetTest, SomeOfEachClassAreTheLeastBusyAndOneThatIsLostHasAStandIn) {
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

TEST_F(FleetTest, AStandInCountsInPlaceOfADeviceOnceItHasMeasuredAsMuch) {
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

TEST_F(FleetTest, ArmsThatRanOnDifferentDevicesAreFlagged) {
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

TEST_F(FleetTest, AJobThatADeadlineStoppedSaysSo) {
  const Link agent = Connect("a");
  Submit(SampleCampaign(1, "rounds = 1\ndeadline = '2s'"));
  const std::string attempt = AskForJob(agent);
  Elapse(2s);
  Report("a", attempt, FailedReport(v1::ENDING_INTERRUPTED));
  const v1::ResultRow row = Read().Results("1").front();
  EXPECT_THAT(row.reasons(), ElementsAre(HasSubstr("the campaign reached its deadline")));
  EXPECT_THAT(row.flags(), testing::Contains("cut_short"));
}

TEST_F(FleetTest, ACopyOfARunningAgentIsRefusedButItsSuccessorIsNot) {
  Connect("a");
  v1::AttendRequest inventory;
  *inventory.mutable_inventory()->add_devices() = description_;
  Elapse(1min);
  const auto original = std::make_shared<RecordingLink>("a", "original");
  Send(original, inventory);
  const auto copy = std::make_shared<RecordingLink>("a", "copy");
  EXPECT_THAT(ErrorOf([&] { Send(copy, inventory); }).what(), HasSubstr("a copy of that one"));
  AskForJob(original);
  EXPECT_THAT(Status().Show(1).events().rbegin()->what(), HasSubstr("a cloned disk"));

  Elapse(11s);
  Send(copy, inventory);
  EXPECT_TRUE(original->closed);
}

TEST_F(FleetTest, EveryWaitingDeviceIsAccountedFor) {
  Link last;
  for (int agent = 0; agent < 30; ++agent) last = Connect(std::to_string(agent));
  Submit(campaign_);
  lab_->agents.Disconnect(*last);
  const v1::WatchCampaignResponse progress = Status().Progress(1);
  ASSERT_EQ(progress.devices_size(), 20);
  EXPECT_THAT(progress.devices(19).waiting_for(), HasSubstr("its agent to connect"));
  ASSERT_EQ(progress.other_devices_size(), 1);
  EXPECT_EQ(progress.other_devices(0).devices(), 10);
}

TEST_F(FleetTest, TheAuditLogHasEachChangeOnceAndCantBeRewritten) {
  Connect("a");
  Submit(campaign_);
  Submit(campaign_);
  Campaigns().SetPriority(kAda, "1", -3);
  Drain("dust");
  Campaigns().Cancel(kAda, "1");
  Campaigns().Cancel(kAda, "1");
  std::vector<std::string> lines;
  store::WalkAuditLog(*database_, 0, [&](std::int64_t /*id*/, const v1::AuditEntry& entry) {
    lines.push_back(
        fmt::format("{} {} {} {}", entry.actor(), entry.action(), entry.target(), entry.detail()));
    return true;
  });
  EXPECT_THAT(lines, ElementsAre("ada campaign.submit 1 sample", "ada campaign.priority 1 -3",
                                 "ada device.drain device-1 dust", "ada campaign.cancel 1 "));
  EXPECT_THROW(database_->Script("DELETE FROM audit_log"), StoreError);
}

TEST(DeadlineTest, IsATimeFromNowOrAMomentWithItsOffset) {
  for (const char* moment : {"2030-01-07T08:00:00+01:00", "2030-01-07 07:00:00Z",
                             "'2030-01-07 08:00 +01:00'", "'2030-01-07T07:00Z'"}) {
    EXPECT_EQ(SampleCampaign(1, fmt::format("deadline = {}", moment)).deadline().seconds(),
              1'893'999'600)
        << moment;
  }
  EXPECT_EQ(FromProto(SampleCampaign(1, "deadline = '1 day 12h'").deadline_after()), 36h);
  for (const char* local : {"2030-01-07T08:00:00", "2030-01-07", "'2030-01-07 08:00'"}) {
    EXPECT_THAT(ErrorOf([&] { SampleCampaign(1, fmt::format("deadline = {}", local)); }).what(),
                HasSubstr("an offset from UTC"));
  }
}

}  // namespace
}  // namespace paddock
