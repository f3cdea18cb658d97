// Several devices' workers, which share a cache and a site, while leases are revoked. rpc_test.cc
// has the threads of the connection.
#include "agent/worker/worker.h"
#include "proto/base/random_id.h"
#include "tests/agent/runner_fixture.h"
#include "tests/stress/crowd.h"

namespace paddock::agent {
namespace {

using std::chrono_literals::operator""ms;

// Gives each device one job after another, every other one with the acknowledgement.
class JobGiver {
 public:
  explicit JobGiver(FakeLab& lab) : lab_(&lab) {
    lab.on_report = [this](const v1::Report& report, bool wants_job) {
      return TakeReport(report, wants_job);
    };
  }

  v1::Job NextJob(const std::string& device_key) {
    const std::scoped_lock lock(mutex_);
    v1::Job job;
    job.set_attempt_id(RandomId());
    device_by_attempt_[job.attempt_id()] = device_key;
    job.set_device_key(device_key);
    job.set_campaign_key(std::string(32, 'c'));
    job.set_browser("chromium");
    job.mutable_harness()->set_sha256(Sha256Hex("harness"));
    *job.mutable_harness()->add_files() = lab_->Offer("index.html", "<html>");
    // Neighbours want the same file, and the cache is too small for all.
    *job.mutable_page_job()->add_model_files()->mutable_file() =
        lab_->Offer("m.gguf", std::string(1000, static_cast<char>(++jobs_ / 3)));
    *job.mutable_timeout() = ToProto(Duration(std::chrono::hours(1)));
    return job;
  }

  int Reported(v1::Ending ending) {
    const std::scoped_lock lock(mutex_);
    return reports_by_ending_[ending];
  }

 private:
  std::optional<v1::Job> TakeReport(const v1::Report& report, bool wants_job) {
    std::unique_lock lock(mutex_);
    const auto held = device_by_attempt_.extract(report.attempt_id());
    if (!held) throw std::logic_error("a job was reported twice");
    const bool with_next = ++reports_by_ending_[report.ending()] % 2 == 0;
    lock.unlock();
    if (!wants_job) return std::nullopt;
    if (with_next) return NextJob(held.mapped());
    lab_->Give(NextJob(held.mapped()));
    return std::nullopt;
  }

  FakeLab* lab_;
  std::mutex mutex_;
  std::map<std::string, std::string> device_by_attempt_;
  std::map<v1::Ending, int> reports_by_ending_;
  int jobs_ = 0;
};

TEST(AgentThreadsTest, EachJobIsReportedOnceWhileLeasesAreRevoked) {
  const ScratchFolder folder;
  FakeLab lab;
  JobGiver jobs(lab);
  ArtifactCache artifacts(folder.path() / "artifacts", lab, {.cap_bytes = 6000});
  Site site("http://page");
  const WorkerContext context = {.lab = lab, .artifacts = artifacts};

  Crowd crowd;
  for (const char* key : {"a", "b", "c", "d"}) {
    const auto browser = std::make_shared<StandInBrowser>(site);
    browser->script = GoodPage;
    const auto device = std::make_shared<StandInDevice>(key, browser, folder.path() / key);
    lab.Give(jobs.NextJob(key));
    crowd.Repeat(0ms, [&, device](int, const auto& stop) { Work(*device, context, stop); });
  }
  crowd.Repeat(40ms, [&](int, const auto&) { lab.RevokeLatest(); });
  ASSERT_TRUE(Eventually([&] {
    return jobs.Reported(v1::ENDING_FINISHED) >= 30 && jobs.Reported(v1::ENDING_INTERRUPTED) >= 5;
  }));
  crowd.Stop();

  EXPECT_EQ(jobs.Reported(v1::ENDING_FETCH_FAILED), 0);
}

}  // namespace
}  // namespace paddock::agent
