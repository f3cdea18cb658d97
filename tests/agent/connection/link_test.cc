#include <gmock/gmock.h>

#include <thread>

#include "agent/cache/artifact_cache.h"
#include "agent/connection/agent_state.h"
#include "agent/connection/reconnect_policy.h"
#include "agent/connection/report_uploader.h"
#include "proto/base/random_id.h"
#include "tests/agent/fake_lab.h"
#include "tests/support/scratch_folder.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;
using std::chrono_literals::operator""ms;
using std::chrono_literals::operator""s;
using testing::ElementsAre;
using testing::IsEmpty;

class ReportUploaderTest : public testing::Test {
 protected:
  ReportUploaderTest() {
    report_.set_attempt_id(id_);
    report_.add_runs()->set_n_eval(127);
  }

  ScratchFolder folder_;
  std::string id_ = RandomId();
  v1::Report report_;
  FakeLab lab_;
  ScratchFolder elsewhere_;
  fs::path reserve_ = elsewhere_.path() / "reserve";
  Spool spool_{folder_.path(), reserve_};
  ReportUploader uploader_{spool_, lab_};
};

TEST_F(ReportUploaderTest, ReportIsOnDiskUntilItIsAcknowledged) {
  lab_.failures = {ErrorCode::kUnavailable, ErrorCode::kInternal};
  lab_.on_submit = [&] { EXPECT_THAT(spool_.AttemptIds(), ElementsAre(id_)); };

  EXPECT_TRUE(uploader_.Deliver(report_, /*wants_job=*/true, {}));

  EXPECT_EQ(lab_.submissions.size(), 1);
  EXPECT_TRUE(fs::is_empty(folder_.path()));
}

TEST_F(ReportUploaderTest, RefusedReportIsSetAside) {
  lab_.failures = {ErrorCode::kNotFound};

  EXPECT_FALSE(uploader_.Deliver(report_, /*wants_job=*/true, {}));

  EXPECT_THAT(spool_.AttemptIds(), IsEmpty());
  EXPECT_EQ(ReadFile(folder_.path() / (id_ + ".refused")), report_.SerializeAsString());
}

TEST_F(ReportUploaderTest, ReportThatCannotBeSpooledIsStillSent) {
  fs::remove(folder_.path());
  EXPECT_TRUE(uploader_.Deliver(report_, /*wants_job=*/true, {}));
  EXPECT_EQ(lab_.submissions.size(), 1);
}

TEST_F(ReportUploaderTest, ReportGetsTheReserveAndThenAnyRoomThatComes) {
  fs::remove(folder_.path());
  lab_.failures = {ErrorCode::kResourceExhausted};
  lab_.on_submit = [&] {
    EXPECT_FALSE(fs::exists(reserve_));
    if (!fs::create_directory(folder_.path())) {
      EXPECT_THAT(spool_.AttemptIds(), ElementsAre(id_));
    }
  };

  EXPECT_TRUE(uploader_.Deliver(report_, /*wants_job=*/true, {}));

  EXPECT_GT(fs::file_size(reserve_), 100'000);
}

TEST_F(ReportUploaderTest, StopThatCancelsACallGetsAnotherTry) {
  std::stop_source stop;
  lab_.on_submit = [&] { stop.request_stop(); };
  EXPECT_TRUE(uploader_.Deliver(report_, /*wants_job=*/true, stop.get_token()));
  EXPECT_FALSE(lab_.submissions.at(0).wants_job());
}

TEST_F(ReportUploaderTest, StopWithNoCoordinatorLeavesTheReportForTheNextProcess) {
  std::stop_source stop;
  stop.request_stop();
  lab_.failures.assign(100, ErrorCode::kUnavailable);

  EXPECT_FALSE(uploader_.Deliver(report_, /*wants_job=*/true, stop.get_token()));

  Spool reopened(folder_.path(), reserve_);
  EXPECT_THAT(reopened.AttemptIds(), ElementsAre(id_));
  EXPECT_EQ(reopened.Read(id_)->runs(0).n_eval(), 127);
}

TEST_F(ReportUploaderTest, DamagedSpoolFileIsSetAside) {
  WriteFileDurably(folder_.path() / (id_ + ".report"), "\xff\xff");
  EXPECT_FALSE(spool_.Read(id_));
  EXPECT_TRUE(fs::exists(folder_.path() / (id_ + ".refused")));
}

class ArtifactCacheTest : public testing::Test {
 protected:
  fs::path Path() { return cache_.folder().PathOf(model_.sha256()); }

  ScratchFolder folder_;
  FakeLab lab_;
  v1::Artifact model_ = lab_.Offer("model.gguf", "01234567");
  Traffic traffic_;
  ArtifactCache cache_{folder_.path(), lab_};
};

TEST_F(ArtifactCacheTest, ResumesAfterALostConnectionAndFetchesOnlyOnce) {
  lab_.failures = {ErrorCode::kUnavailable};
  cache_.ReadThrough(model_, traffic_, {});
  cache_.ReadThrough(model_, traffic_, {});
  EXPECT_THAT(lab_.fetch_offsets, ElementsAre(0, 4));
  EXPECT_EQ(ReadFile(Path()), "01234567");
}

TEST_F(ArtifactCacheTest, TellsOfEachPieceThatIsFetchedOrReadThrough) {
  std::vector<std::uint64_t> pieces;
  traffic_.on_moved = [&](std::uint64_t bytes) { pieces.push_back(bytes); };
  lab_.failures = {ErrorCode::kUnavailable};
  cache_.ReadThrough(model_, traffic_, {});
  EXPECT_THAT(pieces, ElementsAre(4, 4, 8));
  EXPECT_EQ(traffic_.fetched_bytes, 8);
}

TEST_F(ArtifactCacheTest, StopCutsAReadThroughShort) {
  const v1::Artifact large = lab_.Offer("large.gguf", std::string(3 * kChunkBytes, 'x'));
  cache_.Fetch(large, traffic_, {});
  std::stop_source stop;
  traffic_.on_moved = [&](std::uint64_t) { EXPECT_TRUE(stop.request_stop()); };
  EXPECT_THROW(cache_.ReadThrough(large, traffic_, stop.get_token()), Error);
}

TEST_F(ArtifactCacheTest, ReplacesACorruptCopy) {
  WriteFileDurably(Path(), "0123456X");
  cache_.ReadThrough(model_, traffic_, {});
  EXPECT_EQ(ReadFile(Path()), "01234567");
}

TEST_F(ArtifactCacheTest, GivesUpOnASourceThatSendsOtherBytes) {
  lab_.files[model_.sha256()] = "76543210";
  EXPECT_THROW(cache_.Fetch(model_, traffic_, {}), Error);
  EXPECT_FALSE(fs::exists(Path()));
}

class AgentStateTest : public testing::Test {
 protected:
  // Returns the new stream's inventory.
  v1::Inventory Connect() {
    agent_state_.Detach();
    while (sent_.Pop(Clock::now())) {
    }
    agent_state_.Attach([this](v1::AttendRequest request) { sent_.Push(std::move(request)); });
    v1::AttendResponse response;
    response.mutable_welcome();
    agent_state_.Receive(response);
    return sent_.Pop(kNever)->inventory();
  }

  std::string AwaitJobRequest() {
    for (;;) {
      const v1::AttendRequest request = *sent_.Pop(kNever);
      if (request.has_job_request()) return request.job_request().device_key();
    }
  }

  void SendJob(const std::string& attempt_id, const std::string& device_key) {
    v1::AttendResponse response;
    response.mutable_job()->set_attempt_id(attempt_id);
    response.mutable_job()->set_device_key(device_key);
    agent_state_.Receive(response);
  }

  std::string id_ = RandomId();
  Mailbox<v1::AttendRequest> sent_;
  Mailbox<std::optional<Lease>> leases_;
  AgentState agent_state_;
  std::jthread worker_{
      [this](const std::stop_token& stop) { leases_.Push(agent_state_.AwaitJob("host", stop)); }};
};

TEST_F(AgentStateTest, EachStreamHearsWhatIsWantedAndHeld) {
  Connect();
  EXPECT_EQ(AwaitJobRequest(), "host");
  Connect();
  EXPECT_EQ(AwaitJobRequest(), "host");

  SendJob(id_, "host");
  EXPECT_THAT(Connect().held_attempt_ids(), ElementsAre(id_));
  EXPECT_EQ(sent_.Pop(kNever)->heartbeat().attempts(0).attempt_id(), id_);

  agent_state_.Release(id_);
  EXPECT_THAT(Connect().held_attempt_ids(), IsEmpty());
}

TEST_F(AgentStateTest, TakesOnlyTheJobThatWasAskedForAndPassesOnItsRevocation) {
  Connect();
  AwaitJobRequest();
  SendJob("../../key.pem", "host");
  SendJob(RandomId(), "phone");
  SendJob(id_, "host");
  SendJob(RandomId(), "host");
  const Lease lease = **leases_.Pop(kNever);
  EXPECT_THAT(Connect().held_attempt_ids(), ElementsAre(id_));
  EXPECT_FALSE(lease.interruption.stop_requested());

  v1::AttendResponse response;
  response.mutable_revocation()->set_attempt_id(id_);
  agent_state_.Receive(response);
  EXPECT_TRUE(lease.interruption.stop_requested());
}

class NextJobTest : public testing::Test {
 protected:
  NextJobTest() {
    v1::DeviceDescription device;
    device.set_key("host");
    agent_state_.Describe(device);
    job_.set_attempt_id(RandomId());
    job_.set_device_key("host");
  }

  void Connect() {
    agent_state_.Attach([this](v1::AttendRequest request) { sent_.push_back(std::move(request)); });
    v1::AttendResponse response;
    response.mutable_welcome();
    agent_state_.Receive(response);
  }

  v1::Job job_;
  std::vector<v1::AttendRequest> sent_;
  AgentState agent_state_;
};

TEST_F(NextJobTest, IsHeldFromItsArrivalAndTakenWithoutARequest) {
  agent_state_.AcceptNextJob(job_);
  Connect();
  EXPECT_THAT(sent_.at(0).inventory().held_attempt_ids(), ElementsAre(job_.attempt_id()));

  const std::optional<Lease> lease = agent_state_.AwaitJob("host", {});
  EXPECT_EQ(lease->job.attempt_id(), job_.attempt_id());
  EXPECT_EQ(std::ranges::count_if(sent_, &v1::AttendRequest::has_job_request), 0);

  agent_state_.InterruptAll();
  EXPECT_TRUE(lease->interruption.stop_requested());
}

TEST_F(NextJobTest, HeedsARevocationThatOvertookIt) {
  v1::AttendResponse response;
  response.mutable_revocation()->set_attempt_id(job_.attempt_id());
  agent_state_.Receive(response);
  agent_state_.AcceptNextJob(job_);
  EXPECT_TRUE(agent_state_.AwaitJob("host", {})->interruption.stop_requested());
}

TEST_F(NextJobTest, IsIgnoredForAnUnknownDevice) {
  job_.set_device_key("phone");
  agent_state_.AcceptNextJob(job_);
  Connect();
  EXPECT_THAT(sent_.at(0).inventory().held_attempt_ids(), IsEmpty());
}

TEST_F(NextJobTest, HeartbeatCarriesWhatAFloodOfProgressLeftUnsaid) {
  agent_state_.AcceptNextJob(job_);
  Connect();
  v1::PhaseStart phase;
  for (int run = 1; run <= 2000; ++run) {
    phase.set_run(run);
    agent_state_.StartPhase(job_.attempt_id(), phase);
    agent_state_.AddMovedBytes(job_.attempt_id(), 3);
  }
  EXPECT_LT(sent_.size(), 200);

  agent_state_.SendHeartbeat();
  EXPECT_EQ(sent_.back().heartbeat().attempts(0).phase().run(), 2000);
  EXPECT_EQ(sent_.back().heartbeat().attempts(0).moved_bytes(), 6000);
}

TEST(ReconnectPolicyTest, EvenAnAgentWhoseHandshakeHangsTriesAgainWithinAMinute) {
  for (std::uint32_t seed = 1; seed <= 1000; ++seed) {
    BackOff back_off(seed);
    Clock::duration pause = back_off.PauseAfter(0s);
    EXPECT_LE(pause, 200ms);
    for (int failures = 0; failures < 20; ++failures) pause = back_off.PauseAfter(0s);
    EXPECT_GE(pause, 5s);
    EXPECT_LT(pause + kWelcomeLimit + back_off.PauseAfter(kWelcomeLimit), 55s);
  }
}

TEST(ReconnectPolicyTest, RefusedAgentTriesOnceAtOnceAndThenSlowly) {
  BackOff back_off(1);
  EXPECT_LE(back_off.PauseAfter(0s, /*refused=*/true), 200ms);
  EXPECT_GE(back_off.PauseAfter(0s, /*refused=*/true), 10s);
}

TEST(ReconnectPolicyTest, OnlyANewStreamOutlastsALongSilence) {
  const Clock::time_point welcome;
  EXPECT_GT(SilenceDeadline(welcome, welcome + 1s, 5s), welcome + 35s);
  EXPECT_EQ(SilenceDeadline(welcome, welcome + 100s, 5s), welcome + 115s);
}

}  // namespace
}  // namespace paddock::agent
