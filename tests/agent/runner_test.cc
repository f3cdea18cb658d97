#include "agent/runner/runner.h"

#include <gmock/gmock.h>

#include "agent/runner/machine_lock.h"
#include "proto/common/channel.h"
#include "proto/common/proto_time.h"
#include "tests/agent/fake_lab.h"
#include "tests/support/scratch_folder.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;
using std::chrono_literals::operator""h;
using std::chrono_literals::operator""ms;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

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
  void Finish() const {
    v1::PageEvent event;
    event.mutable_finished();
    Send(event);
  }

  Site& site;
  Launch launch;
  std::shared_ptr<PageListener> socket;
};

struct StandInBrowser final : Browser {
  struct Instance final : RunningBrowser {
    Instance(StandInBrowser& browser, std::string url) : browser(browser), url(std::move(url)) {}
    bool Quit(const std::stop_token& /*stop*/) override { return browser.quits_when_asked; }
    void Kill() override { browser.running = false; }
    void Record(v1::BrowserRecord& record) const override { record.set_log("opened " + url); }
    StandInBrowser& browser;
    std::string url;
  };

  explicit StandInBrowser(Site& site) : site(site) {}
  std::string name() const override { return "chromium"; }
  std::string ReadVersion(const std::stop_token& /*stop*/) override { return version; }
  std::optional<fs::path> CacheRoot(const fs::path& usual) const override { return usual; }
  std::unique_ptr<RunningBrowser> Start(const Launch& launch) override {
    running = true;
    StandInPage page = {.site = site, .launch = launch};
    script(page);
    return std::make_unique<Instance>(*this, launch.url);
  }

  Site& site;
  std::function<void(StandInPage&)> script;
  std::string version = "156.0";
  bool quits_when_asked = true;
  bool running = false;
};

void GoodPage(StandInPage& page) {
  page.Open();
  page.MakeRun();
  page.Finish();
}

class RunnerTest : public testing::Test {
 protected:
  RunnerTest() {
    job_.set_attempt_id(RandomId());
    job_.set_campaign_key(RandomId());
    job_.set_browser("chromium");
    job_.mutable_harness()->set_sha256(Sha256Hex("harness"));
    *job_.mutable_harness()->add_files() = lab_.Offer("index.html", "<html>");
    *job_.mutable_page_job()->add_model_files()->mutable_file() = lab_.Offer("m.gguf", "GGUF");
    *job_.mutable_timeout() = ToProto(Duration(1h));
  }

  v1::Report Run(std::function<void(StandInPage&)> script) {
    browser_->script = std::move(script);
    phases_.clear();
    const auto on_phase = [this](const v1::PhaseStart& start) {
      phases_.push_back(start.phase());
      if (start.phase() == stop_at_) stop_.request_stop();
    };
    v1::Report report =
        Runner(device_, artifacts_, site_, limits_).Run(job_, on_phase, stop_.get_token());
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
  Device device_ = {.browsers = {browser_},
                    .read_state = [this] { return ReadState(); },
                    .count_oom_kills = [this] { return oom_kills_; },
                    .lock_folder = folder_.path(),
                    .cache_root = folder_.path() / "caches"};
  PageLimits limits_ = {.opening = 1h, .silence = 1h, .settling = 20ms};
  v1::Job job_;
  std::vector<v1::Phase> phases_;
  std::stop_source stop_;
  v1::Phase stop_at_ = v1::PHASE_UNSPECIFIED;
};

TEST_F(RunnerTest, FinishedJobHasItsEvidence) {
  *job_.mutable_cooldown() = ToProto(30ms);
  *job_.add_prefetch() = lab_.Offer("next.gguf", "next");

  const v1::Report report = Run(GoodPage);

  EXPECT_EQ(report.ending(), v1::ENDING_FINISHED);
  EXPECT_THAT(phases_, ElementsAre(v1::PHASE_FETCH, v1::PHASE_COOLDOWN, v1::PHASE_LAUNCH));
  EXPECT_GE(FromProto(report.cooldown()), 30ms);
  EXPECT_EQ(report.runs_size(), 1);
  EXPECT_EQ(report.browser().version(), "156.0");
  EXPECT_EQ(report.state_before().thermal().value(), "nominal");
  EXPECT_EQ(report.state_after().thermal().value(), "nominal");
  EXPECT_TRUE(artifacts_.folder().Has(Sha256Hex("next")));
}

TEST_F(RunnerTest, PageFailureIsKeptWithoutTheToken) {
  std::string token;
  const v1::Report report = Run([&](StandInPage& page) {
    token = page.launch.url.substr(page.launch.url.find('#') + 1);
    page.Open();
    v1::PageEvent event;
    event.mutable_console()->set_text(page.launch.url);
    page.Send(event);
    event.mutable_failure()->set_stack("at " + page.launch.url);
    page.Send(event);
  });

  EXPECT_EQ(report.ending(), v1::ENDING_PAGE_FAILED);
  EXPECT_THAT(report.page_failure().stack(), HasSubstr("index.html"));
  EXPECT_THAT(report.SerializeAsString(), Not(HasSubstr(token)));
}

TEST_F(RunnerTest, BrowserThatNeverOpensThePageHasNotStarted) {
  const v1::Report exited = Run([](StandInPage& page) { page.launch.on_exit("exited"); });
  EXPECT_EQ(exited.ending(), v1::ENDING_BROWSER_NOT_STARTED);
  EXPECT_EQ(exited.ending_detail(), "the browser exited before it opened the page");

  limits_.opening = 20ms;
  EXPECT_EQ(Run([](StandInPage&) {}).ending(), v1::ENDING_BROWSER_NOT_STARTED);
}

TEST_F(RunnerTest, TimeoutKeepsTheRunsMade) {
  *job_.mutable_timeout() = ToProto(500ms);
  const v1::Report report = Run([](StandInPage& page) {
    page.Open();
    page.MakeRun();
  });

  EXPECT_EQ(report.ending(), v1::ENDING_TIMED_OUT);
  EXPECT_EQ(report.ending_detail(), "the job's timeout of 0.5 s passed");
  EXPECT_EQ(report.runs_size(), 1);
}

TEST_F(RunnerTest, SilentPageTimesOutEarly) {
  limits_.silence = 20ms;
  const v1::Report report = Run([](StandInPage& page) { page.Open(); });
  EXPECT_EQ(report.ending(), v1::ENDING_TIMED_OUT);
  EXPECT_THAT(report.ending_detail(), HasSubstr("silent"));
}

TEST_F(RunnerTest, ClosedSocketIsThePagesDeathUnlessTheBrowserFollows) {
  const v1::Report died = Run([&](StandInPage& page) {
    page.Open();
    ++oom_kills_;
    page.socket->OnClose("closed");
  });
  EXPECT_EQ(died.ending(), v1::ENDING_PAGE_DIED);
  EXPECT_EQ(died.system_oom_kills(), 1);

  const v1::Report exited = Run([](StandInPage& page) {
    page.Open();
    page.socket->OnClose("closed");
    page.launch.on_exit("was killed by signal 9");
  });
  EXPECT_EQ(exited.ending(), v1::ENDING_BROWSER_EXITED);
}

TEST_F(RunnerTest, RunThatArrivesAfterTheBrowsersExitIsKept) {
  const v1::Report report = Run([](StandInPage& page) {
    page.Open();
    page.launch.on_exit("was killed by signal 9");
    page.MakeRun();
  });
  EXPECT_EQ(report.ending(), v1::ENDING_BROWSER_EXITED);
  EXPECT_EQ(report.runs_size(), 1);
}

TEST_F(RunnerTest, StopKeepsTheRunsMade) {
  const v1::Report report = Run([&](StandInPage& page) {
    page.Open();
    page.MakeRun();
    stop_.request_stop();
  });
  EXPECT_EQ(report.ending(), v1::ENDING_INTERRUPTED);
  EXPECT_EQ(report.runs_size(), 1);
}

TEST_F(RunnerTest, StopCutsTheCooldownShort) {
  *job_.mutable_cooldown() = ToProto(Duration(1h));
  stop_at_ = v1::PHASE_COOLDOWN;
  EXPECT_EQ(Run(GoodPage).ending(), v1::ENDING_INTERRUPTED);
  EXPECT_EQ(phases_.back(), v1::PHASE_COOLDOWN);
}

TEST_F(RunnerTest, FetchesNothingWhileAnotherAgentMeasures) {
  const MachineLock other_agent(folder_.path(), [] {}, {});
  stop_at_ = v1::PHASE_WAIT;
  EXPECT_EQ(Run(GoodPage).ending(), v1::ENDING_INTERRUPTED);
  EXPECT_THAT(phases_, ElementsAre(v1::PHASE_WAIT));
}

TEST_F(RunnerTest, OnlyTheJobsOwnFilesCanFailIt) {
  *job_.add_prefetch() = lab_.Offer("other.gguf", "other");
  lab_.files.erase(Sha256Hex("other"));
  EXPECT_EQ(Run(GoodPage).ending(), v1::ENDING_FINISHED);

  *job_.mutable_page_job()->add_model_files()->mutable_file() = job_.prefetch(0);
  const v1::Report report = Run(GoodPage);
  EXPECT_EQ(report.ending(), v1::ENDING_FETCH_FAILED);
  EXPECT_THAT(report.ending_detail(), HasSubstr("other.gguf"));
}

TEST_F(RunnerTest, RefusesJobsThatWouldLeadOutOfTheirFolders) {
  job_.set_campaign_key("../..");
  EXPECT_THAT(Run(GoodPage).ending_detail(), HasSubstr("bad campaign key"));

  job_.set_campaign_key(RandomId());
  *job_.mutable_harness()->add_files() = lab_.Offer("../page.js", "");
  EXPECT_THAT(Run(GoodPage).ending_detail(), HasSubstr("bad file name"));

  job_.mutable_harness()->mutable_files()->RemoveLast();
  job_.mutable_page_job()->mutable_model_files(0)->set_hub_url("file:///model.gguf");
  EXPECT_THAT(Run(GoodPage).ending_detail(), HasSubstr("bad hub address"));
}

TEST_F(RunnerTest, CachesCountAsFilledOnlyAfterARunAndAnOrderlyShutdown) {
  browser_->quits_when_asked = false;
  EXPECT_EQ(CacheFactsOfNextJob(), std::pair(0, 0));
  browser_->quits_when_asked = true;
  EXPECT_EQ(CacheFactsOfNextJob(), std::pair(1, 0));
  EXPECT_EQ(CacheFactsOfNextJob(), std::pair(2, 1));

  job_.set_arm_index(1);
  EXPECT_EQ(CacheFactsOfNextJob(), std::pair(0, 0));
}

TEST_F(RunnerTest, CachesAreEmptiedByAnUpgradeAndDeletedWithTheirCampaign) {
  fs::path shader;
  Run([&](StandInPage& page) {
    shader = page.launch.caches / "shader";
    WriteFileDurably(shader, "compiled");
    GoodPage(page);
  });
  const Runner runner(device_, artifacts_, site_);
  runner.KeepOnlyCachesOf({job_.campaign_key()});
  EXPECT_EQ(CacheFactsOfNextJob(), std::pair(1, 1));
  EXPECT_TRUE(fs::exists(shader));

  browser_->version = "157.0";
  EXPECT_EQ(CacheFactsOfNextJob(), std::pair(0, 0));
  EXPECT_FALSE(fs::exists(shader));

  runner.KeepOnlyCachesOf({});
  EXPECT_TRUE(fs::is_empty(device_.cache_root));
}

TEST_F(RunnerTest, LargestJobWithANoisyConsoleFitsOneMessage) {
  const v1::Report report = Run([](StandInPage& page) {
    page.Open();
    v1::PageEvent event;
    for (int line = 1; line <= 1000; ++line) {
      event.mutable_console()->set_text(std::to_string(line));
      page.Send(event);
    }
    v1::Run& run = *event.mutable_run();
    for (int token = 0; token < 16384; ++token) {
      run.add_token_ids(250000);
      run.add_token_times_ms(token);
      run.mutable_text()->append("潮の満ち引き");
    }
    for (int count = 0; count < 100; ++count) page.Send(event);
    page.Finish();
  });

  EXPECT_EQ(report.ending(), v1::ENDING_FINISHED);
  EXPECT_LT(report.ByteSizeLong(), kMaxMessageBytes);
  EXPECT_TRUE(v1::Report().ParseFromString(report.SerializeAsString()));
  ASSERT_EQ(report.console_size(), 201);
  EXPECT_EQ(report.console(0).text(), "1");
  EXPECT_EQ(report.console(100).text(), "[800 lines left out]");
  EXPECT_EQ(report.console(200).text(), "1000");
}

}  // namespace
}  // namespace paddock::agent
