// The rules of a fair measurement that the agent keeps. Each suite is named after its rule.

#include <gmock/gmock.h>

#include <deque>

#include "agent/os/posix/environment.h"
#include "agent/runner/cooldown.h"
#include "proto/base/random_id.h"
#include "tests/agent/runner_fixture.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;
using std::chrono_literals::operator""h;
using std::chrono_literals::operator""ms;
using testing::Contains;
using testing::ElementsAre;
using testing::Not;

// NOLINTBEGIN(readability-identifier-naming)
using Rule_hardware_state = RunnerTest;
using Rule_regimes = RunnerTest;
using Rule_first_position = RunnerTest;
using Rule_interleave = RunnerTest;
// NOLINTEND(readability-identifier-naming)

// The last of them lasts.
std::function<v1::HardwareState()> ThermalReadings(std::deque<std::string> values) {
  return [values = std::move(values)]() mutable {
    v1::HardwareState state;
    state.mutable_thermal()->set_value(values.front());
    if (values.size() > 1) values.pop_front();
    return state;
  };
}

TEST_F(Rule_hardware_state, HotDeviceIsWaitedForUntilItCools) {
  *job_.mutable_thermal_patience() = ToProto(Duration(1h));
  device_.readers.read_state = ThermalReadings({"critical", "serious", "fair", "nominal"});
  ReportBuilder builder([](const v1::PhaseStart&) {});

  Cooldown(device_, 10ms).Rest(job_, builder, {});

  EXPECT_EQ(builder.report().state_before().thermal().value(), "fair");
  EXPECT_GE(FromProto(builder.report().cooldown()), 20ms);
}

TEST_F(Rule_hardware_state, AReadingThatFailsDoesNotEndTheWait) {
  *job_.mutable_thermal_patience() = ToProto(50ms);
  device_.readers.read_state = ThermalReadings({"serious", "unknown"});
  ReportBuilder builder([](const v1::PhaseStart&) {});

  Cooldown(device_, 10ms).Rest(job_, builder, {});

  EXPECT_EQ(builder.report().state_before().thermal().value(), "serious");
  EXPECT_GE(FromProto(builder.report().cooldown()), 50ms);
}

TEST_F(Rule_hardware_state, JobStartsHotOncePatienceEndsAndSaysSo) {
  *job_.mutable_thermal_patience() = ToProto(40ms);
  device_.readers.read_state = ThermalReadings({"critical", "serious"});

  const v1::Report report = Run(GoodPage);

  EXPECT_EQ(report.ending(), v1::ENDING_FINISHED);
  EXPECT_THAT(phases_, ElementsAre(v1::PHASE_FETCH, v1::PHASE_COOLDOWN, v1::PHASE_THERMAL_GATE,
                                   v1::PHASE_LAUNCH));
  EXPECT_EQ(report.state_before().thermal().value(), "serious");
  EXPECT_GE(FromProto(report.cooldown()), 40ms);
}

TEST_F(Rule_hardware_state, UnknownDelaysNothingAndStaysUnknown) {
  *job_.mutable_thermal_patience() = ToProto(40ms);
  device_.readers.read_state = ThermalReadings({"unknown", "serious"});

  const v1::Report report = Run(GoodPage);

  EXPECT_THAT(phases_, Not(Contains(v1::PHASE_THERMAL_GATE)));
  EXPECT_EQ(report.state_before().thermal().value(), "unknown");
  EXPECT_EQ(report.state_after().thermal().value(), "serious");
}

TEST_F(Rule_hardware_state, StopCutsTheWaitShort) {
  *job_.mutable_thermal_patience() = ToProto(Duration(1h));
  device_.readers.read_state = ThermalReadings({"serious"});
  stop_at_ = v1::PHASE_THERMAL_GATE;
  EXPECT_EQ(Run(GoodPage).ending(), v1::ENDING_INTERRUPTED);
  EXPECT_EQ(phases_.back(), v1::PHASE_THERMAL_GATE);
}

TEST_F(Rule_first_position, ModelIsReadThroughBeforeTheCooldown) {
  // Only reading it to its last byte can show that this copy is wrong.
  const fs::path model = artifacts_.folder().PathOf(Sha256Hex("GGUF"));
  WriteFileDurably(model, "GGUX");
  std::string at_cooldown;
  on_phase_ = [&](v1::Phase phase) {
    if (phase == v1::PHASE_COOLDOWN) at_cooldown = ReadFile(model);
  };
  Run(GoodPage);
  EXPECT_EQ(at_cooldown, "GGUF");
}

TEST_F(Rule_interleave, RoundsFilesAreFetchedAndThenTheDeviceRests) {
  *job_.mutable_cooldown() = ToProto(30ms);
  *job_.add_prefetch() = lab_.Offer("next.gguf", "next");
  std::map<v1::Phase, Clock::time_point> started_at;
  on_phase_ = [&](v1::Phase phase) {
    started_at[phase] = Clock::now();
    EXPECT_EQ(artifacts_.folder().Has(Sha256Hex("next")), phase != v1::PHASE_FETCH);
  };
  Run(GoodPage);
  EXPECT_GE(started_at.at(v1::PHASE_LAUNCH) - started_at.at(v1::PHASE_COOLDOWN), 30ms);
}

TEST_F(Rule_regimes, WebGpuIsNeverFirstEverWhereTheShaderCacheOutlastsTheProfile) {
  device_.installed.shares_shader_cache = true;
  job_.mutable_page_job()->set_backend(v1::BACKEND_WEBGPU);
  EXPECT_FALSE(Run(GoodPage).has_caches());
  EXPECT_EQ(Run(GoodPage).caches().earlier_launches_with_a_run(), 1);

  job_.set_arm_index(1);
  job_.mutable_page_job()->set_backend(v1::BACKEND_CPU);
  EXPECT_TRUE(Run(GoodPage).has_caches());
}

TEST_F(Rule_regimes, BrowserNvidiaAndMesaCachesAreEmptyExactlyWhenTheReportSaysSo) {
  const fs::path users_cache = folder_.path() / "user";
  MakePrivateFolder(users_cache);
  WriteFileDurably(users_cache / "compiled", "");
  const Environment inherited = {{"XDG_CACHE_HOME", users_cache},
                                 {"__GL_SHADER_DISK_CACHE_PATH", users_cache},
                                 {"MESA_SHADER_CACHE_DIR", users_cache}};
  const auto expect_first_ever = [&](bool first_ever) {
    const v1::Report report = Run([&](StandInPage& page) {
      const Environment environment = BrowserEnvironment(inherited, page.launch.caches, false);
      std::vector<fs::path> caches = {page.launch.caches / "profile"};
      for (const auto& [name, value] : inherited) caches.emplace_back(environment.at(name));
      for (const fs::path& cache : caches) {
        MakePrivateFolder(cache);
        EXPECT_EQ(fs::is_empty(cache), first_ever) << cache;
        WriteFileDurably(cache / "compiled", "");
      }
      GoodPage(page);
    });
    EXPECT_EQ(report.caches().earlier_launches() == 0, first_ever);
  };

  expect_first_ever(true);
  expect_first_ever(false);
  job_.set_arm_index(1);
  expect_first_ever(true);
  job_.set_campaign_key(RandomId());
  expect_first_ever(true);
  fs::remove(device_.installed.cache_root / job_.campaign_key() / "1/launches");
  expect_first_ever(true);
}

TEST_F(Rule_regimes, CachesCountAsFilledOnlyAfterARunAndAnOrderlyShutdown) {
  browser_->quits_when_asked = false;
  EXPECT_EQ(CacheFactsOfNextJob(), std::pair(0, 0));
  browser_->quits_when_asked = true;
  EXPECT_EQ(CacheFactsOfNextJob(), std::pair(1, 0));
  EXPECT_EQ(CacheFactsOfNextJob(), std::pair(2, 1));

  job_.set_arm_index(1);
  EXPECT_EQ(CacheFactsOfNextJob(), std::pair(0, 0));
}

TEST_F(Rule_regimes, CachesAreEmptiedByAnUpgradeAndDeletedWithTheirCampaign) {
  fs::path shader;
  Run([&](StandInPage& page) {
    shader = page.launch.caches / "shader";
    WriteFileDurably(shader, "compiled");
    GoodPage(page);
  });
  const Runner runner(device_, artifacts_);
  runner.KeepOnlyCachesOf({job_.campaign_key()});
  EXPECT_EQ(CacheFactsOfNextJob(), std::pair(1, 1));
  EXPECT_TRUE(fs::exists(shader));

  browser_->version = "157.0";
  EXPECT_EQ(CacheFactsOfNextJob(), std::pair(0, 0));
  EXPECT_FALSE(fs::exists(shader));

  runner.KeepOnlyCachesOf({});
  EXPECT_TRUE(fs::is_empty(device_.installed.cache_root));
}

TEST_F(Rule_regimes, ArmsLastJobUsesItsCachesAndThenDeletesOnlyThem) {
  Run(GoodPage);
  job_.set_arm_index(1);
  Run(GoodPage);
  job_.set_last_of_arm(true);
  EXPECT_EQ(CacheFactsOfNextJob(), std::pair(1, 1));
  EXPECT_FALSE(fs::exists(device_.installed.cache_root / job_.campaign_key() / "1"));
  EXPECT_TRUE(fs::exists(device_.installed.cache_root / job_.campaign_key() / "0"));
}

}  // namespace
}  // namespace paddock::agent
