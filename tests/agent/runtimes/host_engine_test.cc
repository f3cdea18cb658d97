#include <fstream>

#include "agent/runtimes/native/installed.h"
#include "tests/agent/runner_fixture.h"
#include "tests/support/fixtures.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;
using std::chrono_literals::operator""ms;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kMakeRun = R"(echo '{"run": {"n_eval": 127}}';)";
constexpr const char* kFinish = R"(echo '{"finished": {}}';)";

// The real runner and supervisor, with a shell script as the engine's program.
class HostEngineTest : public RunnerTest {
 protected:
  HostEngineTest() {
    device_.installed.engine_host = {
        .folder = folder_.path() / "engines",
        .supervisor = AgentProgram(),
        .environment = {{"PATH", "/usr/bin:/bin"}, {"HF_TOKEN", "secret"}}};
    device_.facts.add_host_engines()->set_name("native");
    fs::create_directories(engine_);
    std::ofstream(engine_ / "manifest.json") << R"({"engineVersion": "v1", "glueVersion": 1})";
    job_.clear_browser();
    job_.clear_harness();
    job_.set_host_engine("native");
    job_.mutable_page_job()->set_backend(v1::BACKEND_CPU);
  }

  v1::Report RunScript(const std::string& script) {
    std::ofstream(engine_ / kHostEngineProgram) << "#!/bin/sh\n" << script << "\n";
    fs::permissions(engine_ / kHostEngineProgram, fs::perms::owner_all);
    return Run(nullptr);
  }

  fs::path engine_ = folder_.path() / "engines/native";
};

TEST_F(HostEngineTest, ItGetsTheJobAndTheModelAndRestsAsABrowserDoes) {
  *job_.mutable_cooldown() = ToProto(30ms);
  const v1::Report report = RunScript(
      std::string(R"(cat "$1" "$2" >&2; env >&2; echo a driver speaks;)") + kMakeRun + kFinish);

  EXPECT_EQ(report.ending(), v1::ENDING_FINISHED);
  EXPECT_GE(FromProto(report.cooldown()), 30ms);
  EXPECT_EQ(report.runs(0).n_eval(), 127);
  EXPECT_EQ(report.console(0).text(), "a driver speaks");
  EXPECT_EQ(report.host_engine().manifest().engine_version(), "v1");
  EXPECT_EQ(report.state_after().thermal().value(), "nominal");
  EXPECT_THAT(report.browser().log(), HasSubstr("BACKEND_CPU"));
  EXPECT_THAT(report.browser().log(), HasSubstr("GGUF"));
  EXPECT_THAT(report.browser().log(),
              HasSubstr("MESA_SHADER_CACHE_DIR=" + device_.installed.cache_root.string()));
  EXPECT_THAT(report.browser().log(), Not(HasSubstr("secret")));
}

TEST_F(HostEngineTest, CachesLastUntilTheEngineChanges) {
  const std::string script = std::string(kMakeRun) + kFinish;
  const v1::Report first = RunScript(script);
  EXPECT_TRUE(first.has_caches());
  EXPECT_EQ(first.caches().earlier_launches(), 0);
  EXPECT_EQ(RunScript(script).caches().earlier_launches_with_a_run(), 1);

  const v1::Report upgraded = RunScript(script + " # upgraded");
  EXPECT_EQ(upgraded.caches().earlier_launches(), 0);
  EXPECT_NE(upgraded.host_engine().sha256(), first.host_engine().sha256());
}

TEST_F(HostEngineTest, CrashKeepsTheRunsMadeAndTheSignal) {
  const v1::Report report = RunScript(std::string(kMakeRun) + "kill -SEGV $$");
  EXPECT_EQ(report.ending(), v1::ENDING_BROWSER_EXITED);
  EXPECT_EQ(report.ending_detail(), "the engine was killed by signal 11");
  EXPECT_EQ(report.browser().exit_signal(), 11);
  EXPECT_EQ(report.runs_size(), 1);
}

TEST_F(HostEngineTest, EngineThatIsMissingOrSaysNothingHasNotStarted) {
  EXPECT_EQ(RunScript("exit 3").ending(), v1::ENDING_BROWSER_NOT_STARTED);
  job_.set_host_engine("other");
  EXPECT_EQ(Run(nullptr).ending_detail(), "this device has no engine named other");
}

TEST_F(HostEngineTest, TimeoutAndStopEndIt) {
  const std::string hang = R"(echo '{"phase_start": {"phase": "PHASE_DECODE"}}'; sleep 600)";
  stop_at_ = v1::PHASE_DECODE;
  EXPECT_EQ(RunScript(hang).ending(), v1::ENDING_INTERRUPTED);

  stop_ = {};
  stop_at_ = v1::PHASE_UNSPECIFIED;
  *job_.mutable_timeout() = ToProto(100ms);
  EXPECT_EQ(RunScript(hang).ending(), v1::ENDING_TIMED_OUT);
}

TEST_F(HostEngineTest, AnotherGpuThanTheDevicesIsRefused) {
  job_.mutable_page_job()->set_backend(v1::BACKEND_VULKAN);
  device_.readers.object_to_adapter = [](const v1::GpuAdapter& gpu) {
    return "not " + gpu.device();
  };
  const v1::Report report =
      RunScript(std::string(R"(echo '{"environment": {"adapter": {"device": "0x1"}}}';)") +
                kMakeRun + kFinish);
  EXPECT_EQ(report.page_failure().kind(), v1::PageFailure::KIND_NO_USABLE_GPU);
  EXPECT_EQ(report.page_failure().message(), "not 0x1");
  EXPECT_EQ(report.runs_size(), 0);
}

TEST_F(HostEngineTest, FolderWithoutAManifestIsNoEngine) {
  fs::create_directories(engine_.parent_path() / "damaged");
  const std::vector<v1::HostEngine> engines = FindHostEngines(engine_.parent_path());
  ASSERT_EQ(engines.size(), 1);
  EXPECT_EQ(engines[0].name(), "native");
}

TEST_F(HostEngineTest, OneThatAnEarlierPaddockBuiltIsRefused) {
  std::ofstream(engine_ / "manifest.json") << "{}";
  EXPECT_THAT(RunScript(kFinish).ending_detail(), HasSubstr("run `wasm/native/build.sh`"));
  fs::copy(engine_, engine_.parent_path() / "mine");
  const std::vector<v1::HostEngine> engines = FindHostEngines(engine_.parent_path());
  ASSERT_EQ(engines.size(), 1);
  EXPECT_EQ(engines[0].name(), "mine");
}

}  // namespace
}  // namespace paddock::agent
