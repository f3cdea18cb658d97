#include "proto/base/random_id.h"
#include "tests/coordinator/played_lab.h"

namespace paddock {
namespace {

using namespace std::chrono_literals;

using AgentSessionsTest = PlayedLab;

TEST_F(AgentSessionsTest, RepeatedSubmissionsAndReportsCountOnce) {
  const Link agent = Connect("a");
  EXPECT_EQ(Submit(campaign_), 1);
  EXPECT_EQ(Submit(campaign_), 1);
  const std::string attempt = AskForJob(agent);
  Report("a", attempt);
  Report("a", attempt);
  EXPECT_EQ(Tally(), (std::map<std::string, int>{{"counted", 4}, {"pending", 1}}));
}

TEST_F(AgentSessionsTest, ALateReportIsKeptAndNeverCounted) {
  const Link agent = Connect("a");
  Submit(campaign_);
  const std::string lost = AskForJob(agent);
  now_ += kLeaseDuration + 1s;
  lab_->Tick();

  v1::AttendRequest heartbeat;
  heartbeat.mutable_heartbeat()->add_attempts()->set_attempt_id(lost);
  Send(agent, heartbeat);
  EXPECT_THAT(agent->revoked, testing::ElementsAre(lost));
  Report("a", lost);
  for (std::string next; !(next = AskForJob(agent)).empty();) Report("a", next);

  EXPECT_TRUE(Status().Progress(1).finished());
  EXPECT_EQ(Tally(), (std::map<std::string, int>{
                         {"agent_lost", 1}, {"counted", 8}, {"late", 4}, {"superseded", 4}}));
}

TEST_F(AgentSessionsTest, ARoundThatAnOutageSplitIsRepeatedAndKeepsItsFirstEverFigures) {
  const Link agent = Connect("a");
  Submit(campaign_);
  WallTime now = WallNow();
  for (std::string attempt; !(attempt = AskForJob(agent)).empty();) {
    v1::Report report = SampleReport();
    if (agent->jobs.size() <= 2) report.mutable_caches()->Clear();
    now += agent->jobs.size() == 2 ? 11min : 9min;
    report.add_phases()->set_phase(v1::PHASE_LAUNCH);
    *report.mutable_phases(0)->mutable_started_at() = *report.mutable_ended_at() = ToProto(now);
    Report("a", attempt, report);
  }
  EXPECT_EQ(Tally(), (std::map<std::string, int>{{"counted", 10}, {"superseded", 6}}));
}

TEST_F(AgentSessionsTest, AClockThatWasSetBackHidesNoOutageInARound) {
  const Link agent = Connect("a");
  Submit(campaign_);
  for (const WallTime now : {started_, started_ - 1h}) {
    v1::Report report = SampleReport();
    report.add_phases()->set_phase(v1::PHASE_LAUNCH);
    *report.mutable_phases(0)->mutable_started_at() = *report.mutable_ended_at() = ToProto(now);
    Report("a", AskForJob(agent), report);
  }
  RunAll(agent);
  EXPECT_EQ(Tally(), (std::map<std::string, int>{{"counted", 8}, {"superseded", 8}}));
}

TEST_F(AgentSessionsTest, AnInterruptedRoundsOtherJobsArePendingUntilItsRepeat) {
  const Link agent = Connect("a");
  Submit(SampleCampaign(2, "rounds = 2"));
  Report("a", AskForJob(agent), FailedReport(v1::ENDING_INTERRUPTED));
  EXPECT_EQ(Tally(), (std::map<std::string, int>{{"cancelled", 1}, {"pending", 3}}));
  for (std::string attempt; !(attempt = AskForJob(agent)).empty();) Report("a", attempt);
  EXPECT_EQ(Tally(), (std::map<std::string, int>{{"cancelled", 1}, {"counted", 16}}));
}

TEST_F(AgentSessionsTest, ALeaseOutlivesARestart) {
  const Link before = Connect("a");
  Submit(campaign_);
  const std::string attempt = AskForJob(before);
  now_ += 1h;
  Restart();
  lab_->Tick();
  Connect("a", {attempt});
  Report("a", attempt);
  EXPECT_EQ(Tally()["counted"], 4);
}

TEST_F(AgentSessionsTest, AnAgentThatComesBackWithoutItsJobLosesItAtOnce) {
  const Link before = Connect("a");
  Submit(campaign_);
  AskForJob(before);
  const Link after = Connect("a");
  EXPECT_TRUE(before->closed);
  EXPECT_EQ(Tally()["agent_lost"], 1);
  EXPECT_NE(AskForJob(after), "");
}

TEST_F(AgentSessionsTest, OnlyServeDispatchesOldCampaignsUnasked) {
  Connect("a");
  Submit(campaign_);
  Restart(/*serves_all=*/false);
  const Link agent = Connect("a");
  EXPECT_EQ(AskForJob(agent), "");
  Campaigns().Resume(kAda, "1");
  lab_->Committed();
  EXPECT_EQ(agent->jobs.size(), 1);
}

TEST_F(AgentSessionsTest, WhileNothingCanBeStoredNothingIsSentOrLost) {
  const Link busy = Connect("a");
  const Link idle = Connect("b");
  Submit(campaign_);
  const std::string attempt = AskForJob(busy);
  const auto run = [&](Disk disk, std::function<void(LabState&)> work) {
    Task task = {.work = std::move(work), .disk = disk};
    committer_->Run({&task, 1});
    return !task.error;
  };
  v1::AttendRequest job_request;
  job_request.mutable_job_request()->set_device_key("host");
  v1::SubmitReportRequest report;
  (*report.mutable_report() = SampleReport()).set_attempt_id(attempt);
  const auto submit = [&](LabState& lab) { lab.agents.AcceptReport("a", report); };

  database_->Script("PRAGMA query_only = ON");
  EXPECT_TRUE(run(Disk::kNotNeeded, [&](LabState& lab) { lab.agents.Receive(idle, job_request); }));
  now_ += 48h;
  EXPECT_FALSE(run(Disk::kNeeded, submit));
  EXPECT_TRUE(idle->jobs.empty());
  EXPECT_FALSE(busy->closed || idle->closed);
  EXPECT_THAT(WaitingFor(), testing::HasSubstr("to be able to write again"));

  database_->Script("PRAGMA query_only = OFF");
  now_ += 1s;
  EXPECT_TRUE(run(Disk::kNeeded, &LabState::Tick));
  EXPECT_TRUE(run(Disk::kNeeded, submit));
  EXPECT_EQ(idle->jobs.size(), 1);
  EXPECT_EQ(Tally(), (std::map<std::string, int>{{"counted", 4}, {"pending", 3}}));
}

TEST_F(AgentSessionsTest, TheNextJobComesWithTheAnswerHoweverOftenThatIsLost) {
  const Link agent = Connect("a");
  Submit(campaign_);
  const std::string first = AskForJob(agent);
  const std::string second = ReportAndTakeNext("a", first);
  EXPECT_EQ(ReportAndTakeNext("a", first), second);
  Restart();
  Connect("a", {first});
  EXPECT_EQ(ReportAndTakeNext("a", first), second);
  EXPECT_EQ(ReportAndTakeNext("a", second), "");
  EXPECT_EQ(Tally(), (std::map<std::string, int>{{"counted", 8}}));
}

TEST_F(AgentSessionsTest, AnAbandonedStreamCantOustItsSuccessor) {
  const auto abandoned = std::make_shared<RecordingLink>("a");
  const Link current = Connect("a");
  v1::AttendRequest inventory;
  *inventory.mutable_inventory()->add_devices() = description_;
  EXPECT_EQ(ErrorOf([&] { Send(abandoned, inventory); }).code(), ErrorCode::kCancelled);
  EXPECT_FALSE(current->closed);
}

TEST_F(AgentSessionsTest, ACopyOfARunningAgentIsRefusedButItsSuccessorIsNot) {
  Connect("a");
  v1::AttendRequest inventory;
  *inventory.mutable_inventory()->add_devices() = description_;
  Elapse(1min);
  const auto original = std::make_shared<RecordingLink>("a", "original");
  Send(original, inventory);
  const auto copy = std::make_shared<RecordingLink>("a", "copy");
  EXPECT_THAT(ErrorOf([&] { Send(copy, inventory); }).what(),
              testing::HasSubstr("a copy of that one"));
  AskForJob(original);
  EXPECT_THAT(Status().Show(1).events().rbegin()->what(), testing::HasSubstr("a cloned disk"));

  Elapse(11s);
  Send(copy, inventory);
  EXPECT_TRUE(original->closed);
}

TEST_F(AgentSessionsTest, AnAgentsDevicesRunSideBySideUnderNamesOfTheirOwn) {
  const Link agent = Connect("a", {}, {"host", "phone"});
  Submit(campaign_);
  EXPECT_NE(AskForJob(agent, "host"), "");
  EXPECT_NE(AskForJob(agent, "phone"), "");
  EXPECT_EQ(agent->jobs.back().device_key(), "phone");
  EXPECT_EQ(lab_->candidates.All().at(1).name, "device-1-2");
}

TEST_F(AgentSessionsTest, AnAgentReachesOnlyItsOwnJobsAndTheirFiles) {
  const Link agent = Connect("a");
  Submit(campaign_);
  Connect("b");
  const std::string attempt = AskForJob(agent);
  EXPECT_EQ(ErrorOf([&] { Report("b", attempt); }).code(), ErrorCode::kPermissionDenied);
  EXPECT_EQ(ErrorOf([&] { Report("a", RandomId()); }).code(), ErrorCode::kNotFound);
  EXPECT_TRUE(lab_->agents.Needs("a", Sha256Hex("A.gguf")));
  EXPECT_FALSE(lab_->agents.Needs("a", Sha256Hex("other")));
  EXPECT_FALSE(lab_->agents.Needs("b", Sha256Hex("A.gguf")));
  Report("a", attempt);
  AskForJob(agent);
  EXPECT_NE(lab_->agents.Needs("a", Sha256Hex("A.gguf")),
            lab_->agents.Needs("a", Sha256Hex("B.gguf")));
}

TEST_F(AgentSessionsTest, ARoundsFirstJobFetchesTheRestOfItsFiles) {
  const Link agent = Connect("a");
  Submit(campaign_);
  Report("a", AskForJob(agent));
  AskForJob(agent);
  EXPECT_EQ(FromProto(agent->jobs[1].cooldown()), 100s);
  EXPECT_EQ(FromProto(agent->jobs[1].thermal_patience()), 5min);
  ASSERT_EQ(agent->jobs[0].prefetch_size(), 1);
  EXPECT_EQ(agent->jobs[0].prefetch(0).sha256(),
            agent->jobs[1].page_job().model_files(0).file().sha256());
}

using Rule_stored_report = PlayedLab;  // NOLINT(readability-identifier-naming): the rule's slug.

TEST_F(Rule_stored_report, EveryFigureLeadsToItsReportWhichNeverChanges) {
  const Link agent = Connect("a");
  Submit(campaign_);
  Report("a", AskForJob(agent), ReportAt(80));
  Report("a", AskForJob(agent), FailedReport(v1::ENDING_TIMED_OUT));
  int records = 0;
  Read().ForEachRecord("1", [&](const v1::RunRecord& record) {
    ++records;
    const v1::Report report = Read().Attempt(record.attempt_id()).report();
    v1::Report sent =
        record.counted() ? ReportAt(record.decode_tok_s()) : FailedReport(v1::ENDING_TIMED_OUT);
    sent.set_attempt_id(record.attempt_id());
    EXPECT_EQ(report.DebugString(), sent.DebugString());
  });
  EXPECT_EQ(records, 5);
  EXPECT_THROW(database_->Script("UPDATE reports SET report = x''"), StoreError);
}

TEST_F(AgentSessionsTest, ACampaignThatNoDeviceCanRunIsNotStored) {
  lab_->agents.Disconnect(*Connect("a"));
  EXPECT_THAT(ErrorOf([&] { Submit(campaign_); }).what(),
              testing::HasSubstr("device-1: its agent is not connected"));
  EXPECT_TRUE(store::CampaignNames(*database_).empty());
}

TEST_F(AgentSessionsTest, CampaignsAreFoundByIdNameOrAge) {
  Connect("a");
  for (const char* name : {"x", "x", "y"}) {
    Submit(SampleCampaign(1, fmt::format("name = '{}'", name)));
  }
  for (const auto& [reference, id] : {std::pair{"", 3}, {"1", 1}, {"x", 2}, {"x~1", 1}}) {
    EXPECT_EQ(store::FindCampaign(*database_, reference), id);
  }
  for (const char* reference : {"4", "x~2", "x~", "z", "' OR 1 --"}) {
    EXPECT_EQ(ErrorOf([&] { store::FindCampaign(*database_, reference); }).code(),
              ErrorCode::kNotFound);
  }
}

TEST_F(AgentSessionsTest, TheStoreIsDurableAndRefusesANewerSchema) {
  {
    Rows settings = database_->Query("SELECT * FROM pragma_journal_mode, pragma_synchronous");
    ASSERT_TRUE(settings.Next());
    EXPECT_EQ(settings.Text(0), "wal");
    EXPECT_EQ(settings.Integer(1), 2);
  }
  database_->Script("PRAGMA user_version = 999");
  EXPECT_THAT(ErrorOf([&] { Restart(); }).what(), testing::HasSubstr("a newer Paddock"));
}

}  // namespace
}  // namespace paddock
