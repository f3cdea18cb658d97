// A family of devices that the agent has never heard of.
#include "agent/devices/provider.h"

#include <gmock/gmock.h>

#include <future>
#include <latch>

#include "agent/worker/worker_pool.h"
#include "tests/agent/runner_fixture.h"

namespace paddock::agent {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// It has a site of its own, takes no lock and shows no state. Once it has left, it never returns.
class Visitor final : public Device {
 public:
  Visitor(std::string key, std::filesystem::path cache_root,
          std::function<void(StandInPage&)> script)
      : key_(std::move(key)), cache_root_(std::move(cache_root)) {
    browser_->script = std::move(script);
  }

  void Leave() { presence_.request_stop(); }
  void AwaitWorkersEnd() const { dismissed_.wait(); }

  v1::DeviceDescription description() const override {
    v1::DeviceDescription description;
    description.set_key(key_);
    description.set_device_class("visitor/" + key_);
    description.add_browsers()->set_name(browser_->name());
    return description;
  }
  DeviceRuntimes runtimes() const override {
    return {.browsers = {browser_}, .cache_root = cache_root_};
  }
  const Sensors& sensors() const override { return sensors_; }
  std::shared_ptr<Site> OpenSite(const std::stop_token& /*stop*/) override { return site_; }
  bool IsReady() const override { return !presence_.stop_requested(); }
  bool AwaitReady(const std::stop_token& /*stop*/) override {
    if (IsReady()) return true;
    dismissed_.count_down();
    return false;
  }
  std::stop_token Presence() const override { return presence_.get_token(); }
  void Review(v1::Report& report, const std::stop_token& presence,
              const std::stop_token& /*stop*/) override {
    if (presence.stop_requested()) report.set_ending(v1::ENDING_LEASE_LOST);
  }

 private:
  std::string key_;
  std::filesystem::path cache_root_;
  std::shared_ptr<Site> site_ = std::make_shared<Site>("http://page");
  std::shared_ptr<StandInBrowser> browser_ = std::make_shared<StandInBrowser>(*site_);
  Sensors sensors_;
  std::stop_source presence_;
  std::latch dismissed_{1};
};

struct VisitorProvider final : DeviceProvider {
  std::vector<std::shared_ptr<Device>> Find(const std::stop_token& /*stop*/) override { return {}; }
  void Watch(const DeviceEvents& given, const std::stop_token& /*stop*/) override {
    events = given;
  }
  DeviceEvents events;
};

class ProviderTest : public RunnerTest {
 protected:
  ProviderTest() {
    lab_.on_report = [this](const v1::Report& report, bool /*wants_job*/) {
      reports_.Push(report);
      return std::nullopt;
    };
    DeviceProviders providers;
    auto provider = std::make_unique<VisitorProvider>();
    provider_ = provider.get();
    providers.push_back(std::move(provider));
    pool_.emplace(std::move(providers), lab_, stop_.get_token());
    running_ = std::async(std::launch::async,
                          [this] { pool_->Run({.lab = lab_, .artifacts = artifacts_}, stop_); });
  }
  ~ProviderTest() override { stop_.request_stop(); }

  // It comes, asks for a job and gets one.
  std::shared_ptr<Visitor> Admit(const std::string& key, std::function<void(StandInPage&)> script) {
    auto visitor = std::make_shared<Visitor>(key, folder_.path() / key, std::move(script));
    provider_->events.on_described(visitor->description());
    provider_->events.on_ready(visitor);
    job_.set_attempt_id(RandomId());
    job_.set_device_key(key);
    lab_.Give(job_);
    return visitor;
  }

  void SeeOff(Visitor& visitor) {
    provider_->events.on_gone(visitor.description().key());
    visitor.Leave();
    visitor.AwaitWorkersEnd();
  }

  v1::Report NextReport() { return reports_.Pop(kNever).value(); }

  Mailbox<v1::Report> reports_;
  VisitorProvider* provider_ = nullptr;
  std::optional<WorkerPool> pool_;
  std::future<void> running_;
};

TEST_F(ProviderTest, DeviceComesRunsAJobAndGoesAndTheAgentGoesOn) {
  for (const std::string key : {"first", "second"}) {
    const std::shared_ptr<Visitor> visitor = Admit(key, GoodPage);
    EXPECT_THAT(lab_.DeviceKeys(), ElementsAre(key));

    const v1::Report report = NextReport();
    EXPECT_EQ(report.ending(), v1::ENDING_FINISHED);
    EXPECT_EQ(report.runs_size(), 1);
    EXPECT_EQ(report.device_class(), "visitor/" + key);
    EXPECT_EQ(ThermalOf(report.state_before()), Thermal::kUnknown);

    SeeOff(*visitor);
    EXPECT_THAT(lab_.DeviceKeys(), IsEmpty());
    EXPECT_FALSE(stop_.stop_requested());
  }
}

TEST_F(ProviderTest, DeviceThatGoesInMidJobHasItsReportDelivered) {
  std::latch started(1);
  const std::shared_ptr<Visitor> visitor = Admit("hasty", [&](StandInPage& page) {
    page.Open();
    page.MakeRun();
    started.count_down();
  });
  started.wait();

  SeeOff(*visitor);

  const v1::Report report = NextReport();
  EXPECT_EQ(report.ending(), v1::ENDING_LEASE_LOST);
  EXPECT_EQ(report.runs_size(), 1);
}

TEST_F(ProviderTest, SixtyRunAtOnce) {
  constexpr int kVisitors = 60;
  std::latch all_running(kVisitors);
  for (int number = 0; number < kVisitors; ++number) {
    Admit(std::to_string(number), [&](StandInPage& page) {
      all_running.arrive_and_wait();
      GoodPage(page);
    });
  }
  for (int number = 0; number < kVisitors; ++number) {
    EXPECT_EQ(NextReport().ending(), v1::ENDING_FINISHED);
  }
}

TEST_F(ProviderTest, WorkerThatFailsEndsTheAgent) {
  struct Broken final : StandInDevice {
    using StandInDevice::StandInDevice;
    bool AwaitReady(const std::stop_token& /*stop*/) override { throw std::logic_error("broken"); }
  };
  provider_->events.on_ready(std::make_shared<Broken>("broken", browser_, folder_.path()));
  EXPECT_THROW(running_.get(), std::logic_error);
}

}  // namespace
}  // namespace paddock::agent
