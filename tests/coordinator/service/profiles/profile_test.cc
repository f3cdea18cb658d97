#include <nlohmann/json.hpp>

#include "coordinator/cli/commands/profile_advice.h"
#include "coordinator/cli/views/profile_view.h"
#include "coordinator/service/profiles/profile_plan.h"
#include "coordinator/service/profiles/profile_rows.h"
#include "coordinator/service/profiles/trace_json.h"
#include "tests/coordinator/played_lab.h"

namespace paddock {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;

class ProfileTest : public PlayedLab {
 protected:
  ProfileTest() { Submit(gpu_campaign_); }

  // Gives the attempt.
  std::string Queue() {
    const ProfilePlan plan = PlanProfile(*database_, request_);
    const DeviceId device = ChooseProfileDevice(*lab_, plan, request_);
    const v1::Job job = ProfileJob(plan, plan.arms.front(), lab_->devices.at(device).description);
    lab_->profile_jobs.Add(device, job);
    return job.attempt_id();
  }

  std::string Refusal() {
    return ErrorOf([&] { Queue(); }).what();
  }

  static v1::ProfileArmsRequest RequestFor(const std::string& arm) {
    v1::ProfileArmsRequest request;
    request.add_arms(arm);
    return request;
  }

  const v1::Campaign gpu_campaign_ =
      SampleCampaign(2, "rounds = 2\nconsistency = false\ndevices.patience = '1m'", "webgpu");
  const Link link_ = Connect("a");
  v1::ProfileArmsRequest request_ = RequestFor("b ");
};

TEST_F(ProfileTest, RunsBetweenRoundsWithCachesOfItsOwnAndChangesNoResult) {
  Report("a", AskForJob(link_));
  const std::string profile = Queue();
  const std::string second = AskForJob(link_);
  EXPECT_NE(second, profile);
  Report("a", second);

  ASSERT_EQ(AskForJob(link_), profile);
  const v1::Job job = link_->jobs.back();
  EXPECT_TRUE(job.page_job().profile());
  EXPECT_EQ(job.arm_index(), 1);
  EXPECT_NE(job.campaign_key(), gpu_campaign_.key());
  EXPECT_TRUE(lab_->agents.Needs("a", Sha256Hex("B.gguf")));
  EXPECT_EQ(WaitingFor(), "a profile to end");
  // The campaign's patience is for a device that does nothing.
  v1::AttendRequest beat;
  beat.mutable_heartbeat()->add_attempts()->set_attempt_id(profile);
  for (int step = 0; step < 4; ++step) {
    Send(link_, beat);
    Elapse(std::chrono::seconds(30));
  }

  v1::Report report = SampleReport({});
  report.mutable_profile()->add_tracks();
  Report("a", profile, report);
  EXPECT_EQ(lab_->profile_jobs.Find(profile)->report->profile().tracks_size(), 1);
  EXPECT_EQ(store::LoadSettlingReport(*database_, profile).profile().tracks_size(), 0);
  RunAll(link_);
  EXPECT_THAT(Tally(), ElementsAre(testing::Pair("counted", 16)));
}

TEST_F(ProfileTest, StopsWhenItsCallerGoes) {
  const std::string running = Queue();
  const std::string waiting = Queue();
  ASSERT_EQ(AskForJob(link_), running);
  lab_->profile_jobs.Withdraw(running);
  lab_->profile_jobs.Withdraw(waiting);
  lab_->Committed();
  EXPECT_THAT(link_->revoked, ElementsAre(running));
  Report("a", running, FailedReport(v1::ENDING_INTERRUPTED));
  EXPECT_EQ(lab_->profile_jobs.Find(running), nullptr);
  RunAll(link_);
  EXPECT_EQ(link_->jobs.size(), 5);
}

TEST_F(ProfileTest, EndsWithItsLeaseAndOutlivesNoRestart) {
  const std::string lost = Queue();
  AskForJob(link_);
  Elapse(kLeaseDuration + std::chrono::seconds(1));
  EXPECT_EQ(lab_->profile_jobs.Find(lost)->report->ending(), v1::ENDING_LEASE_LOST);

  request_.set_device("device-1");
  const std::string forgotten = Queue();
  ASSERT_EQ(AskForJob(link_), forgotten);
  Restart();
  Connect("a", {forgotten});
  EXPECT_NO_THROW(Report("a", forgotten));
  EXPECT_EQ(Summary().measured(), 0);
}

TEST_F(ProfileTest, SaysWhatCantBeProfiled) {
  request_ = RequestFor("C");
  EXPECT_THAT(Refusal(), HasSubstr("no arm \"C\"; it has A, B"));
  request_ = RequestFor("A");
  request_.set_device_class("linux/other");
  EXPECT_THAT(Refusal(), HasSubstr("no device is of the class"));
  request_.clear_device_class();

  description_.set_device_class("linux/other");
  description_.set_name("other");
  Connect("b");
  Submit(SampleCampaign(1, "", "webgpu"));
  EXPECT_THAT(Refusal(), HasSubstr("--class one of linux/other, linux/sample"));
  lab_->agents.Disconnect(*link_);
  EXPECT_EQ(lab_->profile_jobs.Find(Queue())->device, lab_->devices.Named("other"));
  request_.set_device("device-1");
  EXPECT_THAT(Refusal(), HasSubstr("device-1 is offline"));

  Submit(SampleCampaign(1));
  EXPECT_THAT(Refusal(), HasSubstr("A runs on the CPU"));
}

NamedProfile WithKernels(const std::string& arm, const std::map<std::string, double>& kernels) {
  NamedProfile named = {.arm = arm};
  for (const auto& [name, ms] : kernels) {
    v1::ProfileRow& row = *named.profile.add_rows();
    row.set_phase("decode");
    row.set_kind("kernel");
    row.set_name(name);
    row.set_count(2);
    row.set_ms(ms);
  }
  return named;
}

TEST(ProfileRows, PutTheLargestChangeFirstEitherWay) {
  const std::vector<v1::ProfileRow> rows =
      ProfileRows({WithKernels("base", {{"large", 9}, {"gone", 3}, {"slower", 1}}),
                   WithKernels("head", {{"large", 9.5}, {"new", 2}, {"slower", 5}})});
  v1::ProfileResult result;
  result.add_arms();
  result.add_arms();
  EXPECT_THAT(RenderProfile(result, rows, Format::kTable, /*all=*/false),
              ContainsRegex("slower +1.000 +5.000 +.4.000 +5.00 +2\n"
                            "gone +3.000 +0.000 +-3.000 +0.00 +2 to 0\n"
                            "new +0.000 +2.000 +.2.000 +- +0 to 2\n"
                            "large .*\n"
                            "all +13.000 +16.500 +.3.500"));
}

TEST(ProfileRows, GiveNoChangeFromWhatCouldNotBeTimed) {
  const v1::ProfileRow row =
      ProfileRows({WithKernels("base", {}), WithKernels("head", {{"add", 2}})}).at(0);
  EXPECT_EQ(row.ms(), 2);
  EXPECT_FALSE(row.has_baseline_ms() || row.has_baseline_count() || row.has_change_ms());
}

TEST(ProfileTrace, GivesSlicesThatOverlapLanesOfTheirOwn) {
  NamedProfile arm = {.arm = "a \"b\""};
  v1::TraceTrack& track = *arm.profile.add_tracks();
  track.add_slice_names("wait\n");
  for (const double start : {0.0, 0.05, 0.1}) {
    track.add_names(0);
    track.add_starts_ms(start);
    track.add_durations_ms(0.1F);
  }
  track.add_names(7);
  const nlohmann::json trace = nlohmann::json::parse(TraceJson({arm}));
  std::vector<std::pair<int, double>> slices;
  for (const nlohmann::json& event : trace["traceEvents"]) {
    if (event["ph"] == "X") slices.emplace_back(event["tid"].get<int>() % 100, event["ts"]);
  }
  EXPECT_THAT(slices, ElementsAre(std::pair(0, 0.0), std::pair(1, 50.0), std::pair(0, 100.0)));
}

TEST(ProfileAdvice, GivesOneCommandForEachSlowerWebGpuArm) {
  v1::Comparison slower;
  slower.set_regression("slower");
  slower.set_arm("my model/head");
  slower.set_baseline("base");
  slower.set_workload("chat");
  slower.set_device_class("linux/sample");
  slower.mutable_subject()->set_backend("webgpu");
  std::vector rows(5, slower);
  rows[1].set_metric("prefill_tok_s");
  rows[2].mutable_subject()->set_backend("cpu");
  rows[2].set_arm("cpu");
  rows[3].set_regression("fails");
  rows[3].set_arm("broken");
  v1::DeviceComparison& device = *rows[4].add_by_device();
  device.set_device("rack1");
  device.set_regression("slower");
  const std::string start = "To see why: paddock profile 7 base 'my model/head' --workload chat ";
  EXPECT_THAT(ProfileAdvice(rows, "7", {.program = "paddock"}),
              ElementsAre(start + "--class linux/sample", start + "--device rack1"));

  slower.add_differences("backend webgpu against vulkan");
  EXPECT_THAT(ProfileAdvice({slower}, "7", {.program = "paddock"}),
              ElementsAre(testing::HasSubstr("profile 7 'my model/head' --workload")));
}

}  // namespace
}  // namespace paddock
