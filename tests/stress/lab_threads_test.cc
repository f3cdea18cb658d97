// The lab's thread, the access list, membership and the result cache, used from many threads at
// once.
#include "coordinator/service/members/membership.h"
#include "coordinator/service/queries/result_follower.h"
#include "coordinator/service/queries/result_queries.h"
#include "coordinator/store/campaign_store.h"
#include "proto/wire/invite_token.h"
#include "tests/coordinator/fresh_results.h"
#include "tests/coordinator/samples.h"
#include "tests/coordinator/submitting.h"
#include "tests/stress/crowd.h"
#include "tests/support/scratch_folder.h"

namespace paddock {
namespace {

using std::chrono_literals::operator""ms;
using std::chrono_literals::operator""h;

class QueueLink : public AgentLink {
 public:
  using AgentLink::AgentLink;
  void Send(v1::AttendResponse message) override {
    if (message.has_job()) jobs.Push(message.job());
  }
  void Close(const Error& /*reason*/) override { closed = true; }

  Mailbox<v1::Job> jobs;
  std::atomic<bool> closed = false;
};

class LabThreadsTest : public testing::Test {
 protected:
  LabThreadsTest() { follower_.Start(); }
  ~LabThreadsTest() override { follower_.Stop(); }

  std::string Enrol() {
    const Key key = MakeKey();
    v1::EnrolRequest request;
    request.set_secret(DecodeToken(membership_.Invite({}, {}, "127.0.0.1:1").token()).secret());
    request.set_certificate_request(MakeCertificateRequest(*key));
    membership_.Enrol(request);
    return MemberIdOf(*key);
  }

  void Write(const std::shared_ptr<QueueLink>& link, const v1::AttendRequest& message) {
    membership_.access_list().Check(link->agent(), kAgentRole);
    thread_.Call([&](LabState& lab) { lab.agents.Receive(link, message); });
  }

  // One stream, which may be left with a job unreported.
  void Attend(const std::string& agent, const std::stop_token& stop) {
    const auto link = std::make_shared<QueueLink>(agent);
    const AccessList::OpenCall call(membership_.access_list(), agent, [this, link] {
      link->Close(RevokedError());
      ++calls_ended_;
    });
    v1::AttendRequest message;
    *message.mutable_inventory()->add_devices() = SampleDevice().description;
    Write(link, message);
    message.mutable_job_request()->set_device_key("host");
    for (int jobs = 0; jobs < 10 && !link->closed; ++jobs) {
      Write(link, message);
      const std::optional<v1::Job> job = link->jobs.Pop(Clock::now() + 100ms, stop);
      if (!job) break;
      v1::SubmitReportRequest request;
      (*request.mutable_report() = SampleReport()).set_attempt_id(job->attempt_id());
      thread_.Call([&](LabState& lab) { lab.agents.AcceptReport(agent, request); });
      acknowledged_.Add(job->attempt_id());
    }
    thread_.Post({.work = [link](LabState& lab) { lab.agents.Disconnect(*link); }});
  }

  // Keeps two campaigns going, and cancels those that take longer.
  void Steer() {
    const v1::Campaign campaign = SampleCampaign(2, "rounds = 1\ndevices.offline = true");
    thread_.Call([&](LabState& lab) {
      const CampaignId id = SubmitAtOnce(lab, campaign, WallNow());
      if (id > 2) lab.campaign_control.Cancel(kAda, std::to_string(id - 2));
    });
  }

  ScratchFolder folder_;
  std::filesystem::path file_ = folder_.path() / "lab.sqlite";
  std::atomic<CampaignId> last_ended_ = 0;
  std::atomic<int> calls_ended_ = 0;
  IdSet acknowledged_;
  ResultCache results_{
      file_, [this](const std::function<void(Database&)>& write) {
        thread_.PostWrite([write](LabState&, Database& database) { write(database); });
      }};
  ResultFollower follower_{results_};
  LabThread thread_{file_,
                    {.on_end =
                         [this](CampaignId id) {
                           follower_.StoreTable(id);
                           last_ended_ = id;
                         }},
                    /*serves_all=*/true};
  Membership membership_{thread_, folder_.path() / "authority.pem", 1h};
};

TEST_F(LabThreadsTest, NothingAcknowledgedIsLostAndCachedTablesAreTrue) {
  Mailbox<std::string> to_revoke;
  Crowd crowd;
  for (int agents = 0; agents < 3; ++agents) {
    crowd.Repeat(1ms, [this, agent = Enrol()](int, const auto& stop) { Attend(agent, stop); });
  }
  crowd.Repeat(100ms, [&](int, const auto& stop) {
    const std::string agent = Enrol();
    to_revoke.Push(agent);
    while (!stop.stop_requested()) Attend(agent, stop);
  });
  crowd.Repeat(100ms, [&](int, const auto& stop) {
    if (const auto agent = to_revoke.Pop(kNever, stop)) membership_.Revoke({}, *agent, "");
  });
  crowd.Repeat(80ms, [&](int, const auto&) { Steer(); });
  for (int readers = 0; readers < 2; ++readers) {
    crowd.Repeat(30ms, [&](int, const auto&) {
      const CampaignId ended = last_ended_;
      results_.Results(ended, {}, [] {});
      Database snapshot = thread_.Snapshot();
      results_.Comparisons(store::FindCampaign(snapshot, ""), ended, "", kDefaultThreshold, {}, {},
                           [] {});
      thread_.Ask([](LabState& lab) { EXPECT_TRUE(lab.status.TakeCensus().writable); });
      membership_.access_list().AwaitEndOfCalls(1ms);
    });
  }
  ASSERT_TRUE(Eventually([&] {
    return acknowledged_.Copy().size() >= 150 && calls_ended_ >= 5 && last_ended_ >= 10;
  }));
  crowd.Stop();

  ResultQueries queries(Database::Snapshot(file_));
  for (const std::string& id : acknowledged_.Copy()) {
    const v1::GetAttemptResponse attempt = queries.Attempt(id);
    EXPECT_EQ(attempt.report().runs_size() + attempt.late_report().runs_size(), 4) << id;
  }
  for (const CampaignId id : {1, 4, 8}) {
    EXPECT_EQ(Difference(results_.Results(id, {}, [] {}),
                         ResultTable().Rows(FreshResults(Database::Snapshot(file_), id))),
              "");
  }
}

TEST(LabThreadTest, AllThatIsPostedIsDoneInOrderBeforeItEnds) {
  constexpr int kTasks = 500;
  const ScratchFolder folder;
  std::array<int, 4> done_by_poster{};
  {
    LabThread thread(folder.path() / "lab.sqlite", {}, /*serves_all=*/true);
    std::vector<std::jthread> posters;
    posters.reserve(done_by_poster.size());
    for (int& done : done_by_poster) {
      posters.emplace_back([&] {
        for (int task = 0; task < kTasks; ++task) {
          thread.Post({.work = &LabState::Tick,
                       .done = [&done, task](const auto&) { EXPECT_EQ(done++, task); }});
        }
      });
    }
  }
  EXPECT_THAT(done_by_poster, testing::Each(kTasks));
}

}  // namespace
}  // namespace paddock
