// Several devices' workers, which share a agent's state, a uploader, a cache and a site, while
// streams come and go.
#include "agent/worker/worker.h"
#include "proto/base/random_id.h"
#include "tests/agent/runner_fixture.h"
#include "tests/stress/crowd.h"

namespace paddock::agent {
namespace {

using std::chrono_literals::operator""ms;

// Gives each device one job after another. One call in four fails.
class BusyLab final : public LabCalls {
 public:
  explicit BusyLab(AgentState& agent_state) : agent_state_(&agent_state) {}

  // Nothing where the device holds one.
  std::optional<v1::Job> NextJob(const std::string& device_key) {
    const std::scoped_lock lock(mutex_);
    v1::Job job;
    job.set_attempt_id(RandomId());
    if (!held_by_device_.try_emplace(device_key, job.attempt_id()).second) return std::nullopt;
    job.set_device_key(device_key);
    job.set_campaign_key(std::string(32, 'c'));
    job.set_browser("chromium");
    job.mutable_harness()->set_sha256(Sha256Hex("harness"));
    *job.mutable_harness()->add_files() = files_.Offer("index.html", "<html>");
    // Neighbours want the same file, and the cache is too small for all.
    *job.mutable_page_job()->add_model_files()->mutable_file() =
        files_.Offer("m.gguf", std::string(1000, static_cast<char>(++jobs_ / 3)));
    *job.mutable_timeout() = ToProto(Duration(std::chrono::hours(1)));
    return job;
  }

  std::string AnyHeldAttempt() {
    const std::scoped_lock lock(mutex_);
    return held_by_device_.empty() ? "" : held_by_device_.begin()->second;
  }

  int Reported(v1::Ending ending) {
    const std::scoped_lock lock(mutex_);
    return reports_by_ending_[ending];
  }

  v1::SubmitReportResponse Submit(const v1::SubmitReportRequest& request,
                                  Clock::time_point /*deadline*/,
                                  const std::stop_token& /*stop*/) override {
    std::unique_lock lock(mutex_);
    if (++calls_ % 4 == 0) throw Error(ErrorCode::kUnavailable, "busy");
    const auto held = std::ranges::find(held_by_device_, request.report().attempt_id(),
                                        [](const auto& entry) { return entry.second; });
    if (held == held_by_device_.end()) throw std::logic_error("a job was reported twice");
    const std::string device_key = held_by_device_.extract(held).key();
    const bool with_next = ++reports_by_ending_[request.report().ending()] % 2 == 0;
    lock.unlock();
    v1::SubmitReportResponse response;
    if (const auto next = request.wants_job() && with_next ? NextJob(device_key) : std::nullopt) {
      agent_state_->AcceptNextJob(*response.mutable_next_job() = *next);
    }
    return response;
  }

  void Fetch(const std::string& sha256, std::uint64_t offset, const ChunkCallback& on_chunk,
             Clock::time_point /*deadline*/, const std::stop_token& /*stop*/) override {
    std::unique_lock lock(mutex_);
    const std::string rest = files_.files.at(sha256).substr(offset);
    lock.unlock();
    on_chunk(rest);
  }

 private:
  AgentState* agent_state_;
  std::mutex mutex_;
  FakeLab files_;
  std::map<std::string, std::string> held_by_device_;
  std::map<v1::Ending, int> reports_by_ending_;
  int jobs_ = 0;
  int calls_ = 0;
};

TEST(AgentThreadsTest, EachJobIsReportedOnceWhileStreamsComeAndGo) {
  const ScratchFolder folder;
  AgentState agent_state;
  BusyLab lab(agent_state);
  Spool spool(folder.path() / "spool", folder.path() / "reserve");
  ReportUploader uploader(spool, lab);
  ArtifactCache artifacts(folder.path() / "artifacts", lab, {.cap_bytes = 6000});
  Site site("http://page");
  const WorkerContext context = {
      .agent_state = agent_state, .uploader = uploader, .artifacts = artifacts};

  Crowd crowd;
  for (const char* key : {"a", "b", "c", "d"}) {
    const auto browser = std::make_shared<StandInBrowser>(site);
    browser->script = GoodPage;
    const auto device = std::make_shared<StandInDevice>(key, browser, folder.path() / key);
    agent_state.Describe(device->description());
    crowd.Repeat(0ms, [&, device](int, const auto& stop) { Work(*device, context, stop); });
  }
  crowd.Repeat(1ms, [&](int, const auto& stop) {
    Mailbox<v1::AttendRequest> stream;
    agent_state.Attach([&](v1::AttendRequest request) { stream.Push(std::move(request)); });
    v1::AttendResponse response;
    response.mutable_welcome();
    agent_state.Receive(response);
    for (int read = 0; read < 20; ++read) {
      const auto request = stream.Pop(Clock::now() + 10ms, stop);
      if (!request || !request->has_job_request()) continue;
      if (const auto job = lab.NextJob(request->job_request().device_key())) {
        *response.mutable_job() = *job;
        agent_state.Receive(response);
      }
    }
    agent_state.Detach();
  });
  crowd.Repeat(40ms, [&](int, const auto&) {
    agent_state.SendHeartbeat();
    v1::AttendResponse response;
    response.mutable_revocation()->set_attempt_id(lab.AnyHeldAttempt());
    agent_state.Receive(response);
  });
  ASSERT_TRUE(Eventually([&] {
    return lab.Reported(v1::ENDING_FINISHED) >= 30 && lab.Reported(v1::ENDING_INTERRUPTED) >= 5;
  }));
  crowd.Stop();

  EXPECT_EQ(lab.Reported(v1::ENDING_FETCH_FAILED), 0);
  EXPECT_THAT(spool.AttemptIds(), testing::IsEmpty());
}

}  // namespace
}  // namespace paddock::agent
