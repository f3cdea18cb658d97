#include "agent/devices/computer.h"

#include <gmock/gmock.h>

#include "agent/devices/computer_provider.h"
#include "tests/support/scratch_folder.h"

namespace paddock::agent {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

struct FaultyBrowser final : Browser {
  std::string name() const override { return "safari"; }
  std::string ReadVersion(const std::stop_token& /*stop*/) override { return "26.1"; }
  std::optional<std::filesystem::path> CacheRoot(const std::filesystem::path&) const override {
    return std::nullopt;
  }
  std::unique_ptr<RunningBrowser> Start(const Launch& /*launch*/) override { return nullptr; }
  std::string advice() const override { return advised ? "turn it on" : ""; }
  void Recheck(const std::stop_token& /*stop*/) override { advised = !mended; }
  bool advised = true;
  bool mended = false;
};

class ComputerTest : public testing::Test {
 protected:
  ComputerTest() {
    computer_.Announce({.on_described = [this](const auto& now) { told_.push_back(now); }});
  }

  static v1::DeviceDescription AsFound() {
    v1::DeviceDescription description;
    description.add_advice("the computer's own");
    description.add_browsers()->set_name("safari");
    return description;
  }

  ScratchFolder folder_;
  std::shared_ptr<FaultyBrowser> safari_ = std::make_shared<FaultyBrowser>();
  Computer computer_{AsFound(),
                     {.browsers = {safari_}},
                     {},
                     {.data_folder = folder_.path(), .lock_folder = folder_.path()}};
  std::vector<v1::DeviceDescription> told_;
};

TEST_F(ComputerTest, BrowsersAdviceGoesOnceMendedButNotDuringAJob) {
  safari_->mended = true;
  std::optional<MachineLock> job = MachineLock::Try(folder_.path(), MeasuringComputer());
  computer_.RecheckBrowsers({});
  EXPECT_THAT(told_.back().advice(), ElementsAre("the computer's own", "turn it on"));

  job.reset();
  computer_.RecheckBrowsers({});
  EXPECT_THAT(told_.back().advice(), ElementsAre("the computer's own"));
}

TEST_F(ComputerTest, UpgradeThatAJobSawIsToldOnce) {
  v1::Report report;
  report.mutable_browser()->set_name("safari");
  report.mutable_browser()->set_version("27.0");
  computer_.Review(report, {}, {});
  computer_.Review(report, {}, {});
  ASSERT_EQ(told_.size(), 2);
  EXPECT_EQ(told_.back().browsers(0).version(), "27.0");
}

TEST(UsualBrowserTest, GpuWithOnlyFirefoxIsToldToGetAChromium) {
  v1::DeviceDescription computer;
  computer.add_browsers()->set_name("firefox");
  EXPECT_EQ(AdviceOnUsualBrowser(computer), "");
  computer.mutable_hardware()->add_gpus("Intel 9a49");
  EXPECT_THAT(AdviceOnUsualBrowser(computer), HasSubstr("install Chromium or Chrome"));
  computer.mutable_browsers(0)->set_name("chrome");
  EXPECT_EQ(AdviceOnUsualBrowser(computer), "");
}

}  // namespace
}  // namespace paddock::agent
