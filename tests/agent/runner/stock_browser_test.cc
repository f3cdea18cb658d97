// A browser as a visitor has it, and what the agent's overrides change.
#include <gmock/gmock.h>

#include "agent/runtimes/chromium/chromium.h"
#include "agent/runtimes/firefox/firefox.h"
#include "proto/base/files.h"
#include "proto/wire/gpu_overrides.h"
#include "tests/agent/runner_fixture.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;
using testing::Contains;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

GpuSetup StockOn(const std::string& gpu) {
  GpuSetup setup = {
      .stock = true, .browser_version = "156.0.8078.159", .nvidia_driver_version = "580.178.04"};
  setup.hardware.add_gpus(gpu);
  return setup;
}

std::vector<std::string> Arguments(const Flavour& flavour, const GpuSetup& setup) {
  const ScratchFolder profile;
  Command command = {.environment = {{"VK_LOADER_DEVICE_ID_FILTER", "0x2330"}}};
  flavour.prepare(profile.path(), setup, command);
  return command.arguments;
}

TEST(StockBrowserTest, ChromiumIsGivenNoOverride) {
  const auto overrides = Contains(ContainsRegex("--[a-z-]*(webgpu|blocklist|dawn)"));
  GpuSetup setup = StockOn("NVIDIA H100 80GB HBM3 2330");
  EXPECT_THAT(Arguments(kLinuxChromiumFlavour, setup), Not(overrides));
  EXPECT_THAT(Arguments(kMacChromiumFlavour, setup), Not(overrides));
  setup.stock = false;
  EXPECT_THAT(Arguments(kLinuxChromiumFlavour, setup), overrides.Times(4));
  EXPECT_THAT(kLinuxChromiumFlavour.gpu_overrides(setup.hardware), ElementsAre("blocklist", "f16"));
  EXPECT_THAT(kMacChromiumFlavour.gpu_overrides(setup.hardware), ElementsAre("blocklist"));
}

TEST(StockBrowserTest, ChromiumGetsVulkanOnlyWhereAVisitorsDoes) {
  const auto gets_vulkan = [](const GpuSetup& setup) {
    return std::ranges::count(Arguments(kLinuxChromiumFlavour, setup), "--enable-features=Vulkan") >
           0;
  };
  EXPECT_TRUE(gets_vulkan(StockOn("Intel 9a49")));
  EXPECT_FALSE(gets_vulkan(StockOn("Intel 3e9b")));
  EXPECT_FALSE(gets_vulkan(StockOn("AMD 744c:c8")));
  GpuSetup nvidia = StockOn("NVIDIA GeForce RTX 4090 2684");
  EXPECT_TRUE(gets_vulkan(nvidia));
  nvidia.nvidia_driver_version = "535.54.03";
  EXPECT_FALSE(gets_vulkan(nvidia));
  nvidia.nvidia_driver_version = "535.183.01";
  EXPECT_TRUE(gets_vulkan(nvidia));
  nvidia.browser_version = "146.0.7680.216";
  EXPECT_FALSE(gets_vulkan(nvidia));
  nvidia.stock = false;
  EXPECT_TRUE(gets_vulkan(nvidia));
}

TEST(StockBrowserTest, FirefoxIsGivenNoPreferenceOnWebGpu) {
  const ScratchFolder profile;
  for (const bool stock : {false, true}) {
    Command command;
    kFirefoxFlavour.prepare(profile.path(), {.stock = stock}, command);
    EXPECT_EQ(ReadFile(profile.path() / "user.js").find("webgpu") == std::string::npos, stock);
  }
}

v1::PageEnvironment Offering(bool software, bool f16) {
  v1::PageEnvironment environment;
  environment.mutable_adapter()->set_software(software);
  if (f16) environment.mutable_adapter()->add_features("shader-f16");
  return environment;
}

TEST(StockBrowserTest, AnOverrideIsNeededWhereItChangesTheOffer) {
  const v1::PageEnvironment full = Offering(false, true);
  EXPECT_THAT(NeededOverrides(full, full), IsEmpty());
  EXPECT_THAT(NeededOverrides({}, {}), IsEmpty());
  EXPECT_THAT(NeededOverrides(full, {}), ElementsAre("blocklist"));
  EXPECT_THAT(NeededOverrides(full, Offering(true, false)), ElementsAre("blocklist"));
  EXPECT_THAT(NeededOverrides(full, Offering(false, false)), ElementsAre("f16"));
}

class StockOfferTest : public RunnerTest {
 protected:
  StockOfferTest() {
    job_.mutable_page_job()->set_backend(v1::BACKEND_WEBGPU);
    browser_->overrides = {"blocklist"};
    device_.readers.read_gpu_driver = [this] { return driver_; };
    browser_->script = [this](StandInPage& page) {
      if (!phases_.empty() && phases_.back() == v1::PHASE_LAUNCH) {
        job_was_stock_ = page.launch.stock;
        GoodPage(page);
        return;
      }
      Probe(page);
    };
  }

  void Probe(StandInPage& page) {
    ++probes_;
    EXPECT_TRUE(page.launch.stock);
    EXPECT_EQ(phases_.back(), v1::PHASE_FETCH);
    EXPECT_THAT(page.launch.caches.string(), Not(HasSubstr(job_.campaign_key())));
    if (probe_fails_) {
      page.launch.on_exit("exited with code 1");
      return;
    }
    page.Open();
    page.socket->OnMessage(R"({"environment": {"userAgent": ")" + driver_ + R"("}})");
    page.socket->OnMessage(R"({"finished": {}})");
  }

  v1::Report RunNext() {
    v1::Report report = runner_.Run(
        job_, [this](const v1::PhaseStart& start) { phases_.push_back(start.phase()); },
        [](std::uint64_t) {}, {});
    EXPECT_EQ(report.ending(), v1::ENDING_FINISHED);
    return report;
  }

  Runner runner_{device_, artifacts_, limits_};
  std::string driver_ = "580";
  int probes_ = 0;
  bool probe_fails_ = false;
  bool job_was_stock_ = false;
};

TEST_F(StockOfferTest, IsProbedOnceForEachVersionAndDriverAndSparesTheArmsCaches) {
  const v1::Report first = RunNext();
  EXPECT_THAT(first.browser().gpu_overrides(), ElementsAre("blocklist"));
  EXPECT_EQ(first.caches().earlier_launches(), 0);
  EXPECT_FALSE(fs::exists(device_.installed.cache_root / "stock"));
  EXPECT_FALSE(job_was_stock_);
  EXPECT_EQ(RunNext().stock_environment().user_agent(), "580");
  EXPECT_EQ(probes_, 1);

  driver_ = "590";
  EXPECT_EQ(RunNext().stock_environment().user_agent(), "590");
  browser_->version = "157.0";
  RunNext();
  EXPECT_EQ(probes_, 3);
}

TEST_F(StockOfferTest, IsAbsentWhereTheProbeFailsWhichIsNotTriedForEver) {
  probe_fails_ = true;
  for (int job = 0; job < 5; ++job) EXPECT_FALSE(RunNext().has_stock_environment());
  EXPECT_EQ(probes_, 3);
}

TEST_F(StockOfferTest, IsNotProbedForTheCpuOrAStockJob) {
  job_.set_stock_browser(true);
  const v1::Report stock = RunNext();
  EXPECT_TRUE(job_was_stock_);
  EXPECT_THAT(stock.browser().gpu_overrides(), IsEmpty());
  EXPECT_FALSE(stock.has_stock_environment());

  job_.set_stock_browser(false);
  job_.mutable_page_job()->set_backend(v1::BACKEND_CPU);
  EXPECT_FALSE(RunNext().has_stock_environment());
  EXPECT_EQ(probes_, 0);
}

}  // namespace
}  // namespace paddock::agent
