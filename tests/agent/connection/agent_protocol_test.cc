#include "agent/connection/agent_protocol.h"

#include <gmock/gmock.h>

#include <deque>
#include <map>

#include "proto/base/random_id.h"
#include "proto/wire/protocol_version.h"
#include "tests/support/scratch_folder.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;
using std::chrono_literals::operator""ms;
using std::chrono_literals::operator""s;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// Time passes only when a test says so.
class ManualTasks final : public TaskRunner {
 public:
  [[nodiscard]] Clock::time_point now() const override { return now_; }
  void At(Clock::time_point when, Task task) override { tasks_.emplace(when, std::move(task)); }
  void Offload(Task work, Task then) override {
    work();
    then();
  }

  void Pass(Clock::duration time) {
    const Clock::time_point end = now_ + time;
    while (!tasks_.empty() && tasks_.begin()->first <= end) {
      const auto task = tasks_.extract(tasks_.begin());
      now_ = task.key();
      task.mapped()();
    }
    now_ = end;
  }

 private:
  Clock::time_point now_{std::chrono::hours(1)};
  std::multimap<Clock::time_point, Task> tasks_;
};

// The coordinator's end of the latest session.
struct PlayedTransport final : Transport {
  struct PlayedSession final : Session {
    explicit PlayedSession(PlayedTransport& transport) : transport(transport) {}
    ~PlayedSession() override { transport.open = false; }
    void Write(v1::AttendRequest message) override { transport.sent.push_back(std::move(message)); }
    void Submit(const v1::SubmitReportRequest& request, OnAnswer on_answer) override {
      transport.calls.emplace_back(request, std::move(on_answer));
    }
    PlayedTransport& transport;
  };

  std::unique_ptr<Session> Open(bool /*refused*/, Session::Listener given) override {
    listener = std::move(given);
    open = true;
    sent.clear();
    calls.clear();
    return std::make_unique<PlayedSession>(*this);
  }

  bool open = false;
  Session::Listener listener;
  std::vector<v1::AttendRequest> sent;
  std::deque<std::pair<v1::SubmitReportRequest, Session::OnAnswer>> calls;
};

class AgentProtocolTest : public testing::Test {
 protected:
  AgentProtocolTest() { Start(); }

  // A new process, whose device asks for a job.
  void Start() {
    protocol_.emplace(
        ProtocolContext{.tasks = tasks_,
                        .transport = lab_,
                        .storage = disk_,
                        .folder = folder_.path(),
                        .warn = [this](std::string_view line) { log_.emplace_back(line); },
                        .on_failure = [this](const std::string& line) { log_.push_back(line); }});
    v1::DeviceDescription device;
    device.set_key("host");
    protocol_->state().Describe(device);
    protocol_->state().AskForJob("host",
                                 [this](std::optional<Lease> lease) { lease_ = std::move(lease); });
    protocol_->link().Connect();
  }

  void Welcome(std::uint32_t version = kProtocolVersion) {
    while (!lab_.open) tasks_.Pass(100ms);
    v1::AttendResponse message;
    message.mutable_welcome()->set_protocol_version(version);
    *message.mutable_welcome()->mutable_heartbeat_interval() = ToProto(Duration(5s));
    lab_.listener.on_message(message);
  }

  // Returns the new session's inventory.
  v1::Inventory Reconnect() {
    lab_.listener.on_end(Error(ErrorCode::kUnavailable, "gone"));
    Welcome();
    return lab_.sent.at(0).inventory();
  }

  static v1::Job JobOf(const std::string& attempt_id, const std::string& device_key = "host") {
    v1::Job job;
    job.set_attempt_id(attempt_id);
    job.set_device_key(device_key);
    return job;
  }

  void Send(const v1::Job& job) const {
    v1::AttendResponse message;
    *message.mutable_job() = job;
    lab_.listener.on_message(message);
  }

  void Revoke(const std::string& attempt_id) const {
    v1::AttendResponse message;
    message.mutable_revocation()->set_attempt_id(attempt_id);
    lab_.listener.on_message(message);
  }

  [[nodiscard]] v1::Report Report() const {
    v1::Report report;
    report.set_attempt_id(id_);
    report.add_runs()->set_n_eval(127);
    return report;
  }

  void RunAndReport() {
    Welcome();
    Send(JobOf(id_));
    protocol_->uploader().Deliver(Report(), /*wants_job=*/true,
                                  [this](Delivery delivery) { delivery_ = std::move(delivery); });
  }

  // Returns the request.
  v1::SubmitReportRequest Answer(const Session::Answer& answer) {
    const auto [request, on_answer] = lab_.calls.at(0);
    lab_.calls.pop_front();
    on_answer(answer);
    return request;
  }

  v1::SubmitReportRequest Acknowledge(const std::optional<v1::Job>& next = std::nullopt) {
    v1::SubmitReportResponse response;
    if (next) *response.mutable_next_job() = *next;
    return Answer(response);
  }

  [[nodiscard]] std::ptrdiff_t JobRequests() const {
    return std::ranges::count_if(lab_.sent, &v1::AttendRequest::has_job_request);
  }

  ScratchFolder folder_;
  std::string id_ = RandomId();
  fs::path spool_ = folder_.path() / "spool";
  fs::path spooled_ = spool_ / (id_ + ".report");
  fs::path set_aside_ = spool_ / (id_ + ".refused");
  fs::path reserve_ = folder_.path() / "spool-reserve";
  ManualTasks tasks_;
  PlayedTransport lab_;
  DiskStorage disk_;
  std::vector<std::string> log_;
  std::optional<Lease> lease_;
  std::optional<Delivery> delivery_;
  std::optional<AgentProtocol> protocol_;
};

TEST_F(AgentProtocolTest, ReportIsOnDiskUntilItIsAcknowledged) {
  RunAndReport();
  for (const ErrorCode code : {ErrorCode::kUnavailable, ErrorCode::kInternal}) {
    Answer(Error(code, "not now"));
    EXPECT_EQ(ReadFile(spooled_), Report().SerializeAsString());
    tasks_.Pass(1s);
  }
  EXPECT_THAT(Reconnect().held_attempt_ids(), ElementsAre(id_));
  EXPECT_FALSE(delivery_);

  EXPECT_TRUE(Acknowledge().wants_job());

  EXPECT_TRUE(delivery_.value().acknowledgement);
  EXPECT_TRUE(fs::is_empty(spool_));
  EXPECT_THAT(Reconnect().held_attempt_ids(), IsEmpty());
}

TEST_F(AgentProtocolTest, RefusedReportIsSetAside) {
  RunAndReport();
  Answer(Error(ErrorCode::kNotFound, "no such attempt"));

  EXPECT_FALSE(delivery_.value().acknowledgement);
  EXPECT_FALSE(fs::exists(spooled_));
  EXPECT_EQ(ReadFile(set_aside_), Report().SerializeAsString());
}

TEST_F(AgentProtocolTest, ReportThatCannotBeSpooledIsSentAndGetsTheReserveAndAnyRoomThatComes) {
  fs::remove(spool_);
  RunAndReport();
  EXPECT_FALSE(fs::exists(reserve_));
  Answer(Error(ErrorCode::kResourceExhausted, "not now"));

  fs::create_directory(spool_);
  tasks_.Pass(1s);
  EXPECT_TRUE(fs::exists(spooled_));

  Acknowledge();
  EXPECT_GT(fs::file_size(reserve_), 100'000);
}

TEST_F(AgentProtocolTest, StopGivesAReportAnotherTryThatWantsNoJob) {
  RunAndReport();
  Answer(Error(ErrorCode::kUnavailable, "not now"));
  protocol_->uploader().Stop();

  EXPECT_FALSE(Acknowledge(JobOf(RandomId())).wants_job());
  EXPECT_FALSE(delivery_.value().next);
}

TEST_F(AgentProtocolTest, StopWithNoAnswerLeavesTheReportForTheNextProcessToSendFirst) {
  RunAndReport();
  protocol_->uploader().Stop();
  tasks_.Pass(3s);
  EXPECT_FALSE(delivery_.value().acknowledgement);

  Start();
  Welcome();
  EXPECT_THAT(lab_.sent.at(0).inventory().held_attempt_ids(), ElementsAre(id_));
  EXPECT_EQ(JobRequests(), 0);

  const v1::SubmitReportRequest request = Acknowledge();
  EXPECT_EQ(request.report().runs(0).n_eval(), 127);
  EXPECT_FALSE(request.wants_job());
  EXPECT_EQ(JobRequests(), 1);
}

TEST_F(AgentProtocolTest, DamagedSpoolFileIsSetAside) {
  WriteFileDurably(spooled_, "\xff\xff");
  Start();
  Welcome();
  EXPECT_TRUE(fs::exists(set_aside_));
  EXPECT_EQ(JobRequests(), 1);
}

TEST_F(AgentProtocolTest, CoordinatorOfAnotherVersionIsAskedForNoJobAndSentNoReport) {
  WriteFileDurably(spooled_, Report().SerializeAsString());
  Start();
  for (const std::uint32_t version : {0U, 0U, kProtocolVersion + 1}) {
    Welcome(version);
    EXPECT_FALSE(lab_.open);
    EXPECT_EQ(lab_.sent.size(), 1);
    EXPECT_THAT(lab_.calls, IsEmpty());
  }
  EXPECT_THAT(log_, ElementsAre(HasSubstr("the coordinator version 0; upgrade the coordinator"),
                                HasSubstr("; upgrade the agent")));

  Welcome();
  EXPECT_EQ(Acknowledge().report().attempt_id(), id_);
}

TEST_F(AgentProtocolTest, EachSessionHearsWhatIsWantedAndHeld) {
  Welcome();
  EXPECT_EQ(JobRequests(), 1);
  Reconnect();
  EXPECT_EQ(JobRequests(), 1);

  Send(JobOf(id_));
  EXPECT_THAT(Reconnect().held_attempt_ids(), ElementsAre(id_));
  EXPECT_EQ(JobRequests(), 0);
  EXPECT_EQ(lab_.sent.at(1).heartbeat().attempts(0).attempt_id(), id_);
}

TEST_F(AgentProtocolTest, TakesOnlyTheJobThatWasAskedForAndPassesOnItsRevocation) {
  Welcome();
  Send(JobOf("../../key.pem"));
  Send(JobOf(RandomId(), "phone"));
  Send(JobOf(id_));
  Send(JobOf(RandomId()));
  EXPECT_THAT(Reconnect().held_attempt_ids(), ElementsAre(id_));
  EXPECT_FALSE(lease_.value().interruption.stop_requested());

  Revoke(id_);
  EXPECT_TRUE(lease_->interruption.stop_requested());
}

TEST_F(AgentProtocolTest, NextJobIsHeldFromItsArrivalAndEndsWhenTheAgentIsShutOut) {
  const std::string next = RandomId();
  RunAndReport();
  Acknowledge(JobOf(next));
  EXPECT_THAT(Reconnect().held_attempt_ids(), ElementsAre(next));
  const Lease& lease = delivery_.value().next.value();
  EXPECT_FALSE(lease.interruption.stop_requested());

  lab_.listener.on_end(Error(ErrorCode::kUnauthenticated, "revoked"));
  EXPECT_TRUE(lease.interruption.stop_requested());
}

TEST_F(AgentProtocolTest, NextJobHeedsARevocationThatOvertookIt) {
  const std::string next = RandomId();
  RunAndReport();
  Revoke(next);
  Acknowledge(JobOf(next));
  EXPECT_TRUE(delivery_.value().next.value().interruption.stop_requested());
}

TEST_F(AgentProtocolTest, NextJobIsIgnoredForAnotherDevice) {
  RunAndReport();
  Acknowledge(JobOf(RandomId(), "phone"));
  EXPECT_FALSE(delivery_.value().next);
  EXPECT_THAT(Reconnect().held_attempt_ids(), IsEmpty());
}

TEST_F(AgentProtocolTest, HeartbeatCarriesWhatAFloodOfProgressLeftUnsaid) {
  Welcome();
  Send(JobOf(id_));
  v1::PhaseStart phase;
  for (int run = 1; run <= 2000; ++run) {
    phase.set_run(run);
    protocol_->state().StartPhase(id_, phase);
    protocol_->state().AddMovedBytes(id_, 3);
  }
  EXPECT_LT(lab_.sent.size(), 30);

  tasks_.Pass(5s);
  EXPECT_EQ(lab_.sent.back().heartbeat().attempts(0).phase().run(), 2000);
  EXPECT_EQ(lab_.sent.back().heartbeat().attempts(0).moved_bytes(), 6000);
}

TEST_F(AgentProtocolTest, SilentSessionIsGivenUpAndSoonerAfterASleep) {
  Welcome();
  tasks_.Pass(39s);
  EXPECT_TRUE(lab_.open);
  tasks_.Pass(1s);
  EXPECT_THAT(log_, Contains("lost the coordinator: no answer for 40 s"));

  Welcome();
  protocol_->link().NoteWake();
  tasks_.Pass(3s);
  EXPECT_FALSE(lab_.open);
}

TEST(ReconnectPolicyTest, EvenAnAgentWhoseHandshakeHangsTriesAgainWithinAMinute) {
  for (std::uint32_t seed = 1; seed <= 1000; ++seed) {
    ReconnectPolicy policy(seed);
    Clock::duration pause = policy.PauseAfter(0s);
    EXPECT_LE(pause, 200ms);
    for (int failures = 0; failures < 20; ++failures) pause = policy.PauseAfter(0s);
    EXPECT_GE(pause, 5s);
    EXPECT_LT(pause + kWelcomeLimit + policy.PauseAfter(kWelcomeLimit), 55s);
  }
}

TEST(ReconnectPolicyTest, RefusedAgentTriesOnceAtOnceAndThenSlowly) {
  ReconnectPolicy policy(1);
  EXPECT_LE(policy.PauseAfter(0s, /*refused=*/true), 200ms);
  EXPECT_GE(policy.PauseAfter(0s, /*refused=*/true), 10s);
}

TEST(ReconnectPolicyTest, OnlyANewStreamOutlastsALongSilence) {
  const Clock::time_point welcome;
  EXPECT_GT(SilenceDeadline(welcome, welcome + 1s, 5s), welcome + 35s);
  EXPECT_EQ(SilenceDeadline(welcome, welcome + 100s, 5s), welcome + 115s);
}

}  // namespace
}  // namespace paddock::agent
