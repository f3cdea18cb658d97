// A real runner, with stand-ins for the lab, the device, the browser and the page.
#pragma once

#include <gmock/gmock.h>

#include <atomic>

#include "agent/runner/runner.h"
#include "proto/base/proto_time.h"
#include "proto/base/random_id.h"
#include "tests/agent/fake_lab.h"
#include "tests/support/scratch_folder.h"

namespace paddock::agent {

// A page whose every move is made by a test, as the browser starts.
struct StandInPage {
  void Open() {
    const std::string token = launch.url.substr(launch.url.find('#') + 1);
    socket = site.Admit({.target = "/job/" + token, .host = "page", .origin = site.origin()})
                 ->listener.lock();
    socket->OnOpen();
  }
  void Send(const v1::PageEvent& event) const { socket->OnMessage(event.SerializeAsString()); }
  void MakeRun() const {
    v1::PageEvent event;
    event.mutable_run()->set_n_eval(127);
    Send(event);
  }
  void StartPhase(v1::Phase phase) const {
    v1::PageEvent event;
    event.mutable_phase_start()->set_phase(phase);
    Send(event);
  }
  void Finish() const {
    v1::PageEvent event;
    event.mutable_finished();
    Send(event);
  }

  Site& site;
  Launch launch;
  std::shared_ptr<WebSocketListener> socket;
};

struct StandInBrowser final : Browser {
  struct Instance final : RunningBrowser {
    Instance(StandInBrowser& browser, std::string url) : browser(browser), url(std::move(url)) {}
    bool Quit(const std::stop_token& /*stop*/) override { return browser.quits_when_asked; }
    void Kill() override { browser.running = false; }
    void Record(v1::BrowserRecord& record) const override { record.set_log("opened " + url); }
    PageNews AskAfterPage() override { return browser.page_news; }
    StandInBrowser& browser;
    std::string url;
  };

  explicit StandInBrowser(Site& site) : site(site) {}
  std::string name() const override { return called; }
  std::string ReadVersion(const std::stop_token& /*stop*/) override { return version; }
  std::optional<std::filesystem::path> CacheRoot(
      const std::filesystem::path& usual) const override {
    return usual;
  }
  std::vector<std::string> gpu_overrides() const override { return overrides; }
  std::string webgpu_fix() const override { return fix; }
  void RequireStartable(const std::stop_token& /*stop*/) override {
    if (!obstacle.empty()) throw Error(ErrorCode::kFailedPrecondition, obstacle);
  }
  std::unique_ptr<RunningBrowser> Start(const Launch& launch) override {
    running = true;
    StandInPage page = {.site = site, .launch = launch};
    script(page);
    return std::make_unique<Instance>(*this, launch.url);
  }

  Site& site;
  std::function<void(StandInPage&)> script;
  std::string called = "chromium";
  std::string obstacle;
  std::string fix;
  std::string version = "156.0";
  std::vector<std::string> overrides;
  bool quits_when_asked = true;
  bool running = false;
  PageNews page_news;
};

inline void GoodPage(StandInPage& page) {
  page.Open();
  page.MakeRun();
  page.Finish();
}

struct StandInDevice : Device {
  StandInDevice(const std::string& key, const std::shared_ptr<StandInBrowser>& browser,
                const std::filesystem::path& cache_root)
      : site(browser->site), installed{.browsers = {browser}, .cache_root = cache_root} {
    facts.set_key(key);
  }
  v1::DeviceDescription description() const override { return facts; }
  DeviceRuntimes runtimes() const override { return installed; }
  const Sensors& sensors() const override { return readers; }
  JobLocks locks() const override { return job_locks; }
  std::shared_ptr<Site> OpenSite(const std::stop_token& /*stop*/) override {
    return {&site, [](Site*) {}};
  }
  std::string link_name() const override { return link; }

  Site& site;
  v1::DeviceDescription facts;
  DeviceRuntimes installed;
  Sensors readers;
  JobLocks job_locks;
  std::string link;
};

class RunnerTest : public testing::Test {
 protected:
  RunnerTest() {
    device_.job_locks = {.folder = folder_.path(), .before_fetch = {MeasuringComputer()}};
    device_.readers.read_state = [this] { return ReadState(); };
    device_.readers.count_oom_kills = [this] { return oom_kills_; };
    device_.readers.read_disk = [this](const std::filesystem::path&) {
      return std::filesystem::space_info{.capacity = 100'000'000'000, .available = free_bytes_};
    };
    job_.set_attempt_id(RandomId());
    job_.set_campaign_key(RandomId());
    job_.set_browser("chromium");
    job_.mutable_harness()->set_sha256(Sha256Hex("harness"));
    *job_.mutable_harness()->add_files() = lab_.Offer("index.html", "<html>");
    *job_.mutable_page_job()->add_model_files()->mutable_file() = lab_.Offer("m.gguf", "GGUF");
    *job_.mutable_timeout() = ToProto(Duration(std::chrono::hours(1)));
  }

  v1::Report Run(std::function<void(StandInPage&)> script) {
    browser_->script = std::move(script);
    phases_.clear();
    const auto on_phase = [this](const v1::PhaseStart& start) {
      phases_.push_back(start.phase());
      if (on_phase_) on_phase_(start.phase());
      if (start.phase() == stop_at_) stop_.request_stop();
    };
    v1::Report report = Runner(device_, artifacts_, limits_)
                            .Run(job_, on_phase, [](std::uint64_t) {}, stop_.get_token());
    EXPECT_FALSE(browser_->running);
    return report;
  }

  std::pair<int, int> CacheFactsOfNextJob() {
    const v1::CacheFacts facts = Run(GoodPage).caches();
    return {facts.earlier_launches(), facts.earlier_launches_with_a_run()};
  }

  v1::HardwareState ReadState() const {
    v1::HardwareState state;
    state.mutable_thermal()->set_value(browser_->running ? "busy" : "nominal");
    return state;
  }

  ScratchFolder folder_;
  FakeLab lab_;
  ArtifactCache artifacts_{folder_.path() / "artifacts", lab_};
  Site site_{"http://page"};
  std::shared_ptr<StandInBrowser> browser_ = std::make_shared<StandInBrowser>(site_);
  std::uint64_t oom_kills_ = 7;
  std::atomic<std::uintmax_t> free_bytes_ = 1'000'000'000;
  StandInDevice device_{"host", browser_, folder_.path() / "caches"};
  PageLimits limits_ = {.opening = std::chrono::hours(1),
                        .silence = std::chrono::hours(1),
                        .settling = std::chrono::milliseconds(20)};
  v1::Job job_;
  std::vector<v1::Phase> phases_;
  std::function<void(v1::Phase)> on_phase_;
  std::stop_source stop_;
  v1::Phase stop_at_ = v1::PHASE_UNSPECIFIED;
};

}  // namespace paddock::agent
