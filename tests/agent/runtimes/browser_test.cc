#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <csignal>

#include "agent/os/posix/environment.h"
#include "agent/runtimes/chromium/chromium.h"
#include "agent/runtimes/discovery.h"
#include "agent/runtimes/firefox/firefox.h"
#include "agent/runtimes/named_browsers.h"
#include "tests/support/fixtures.h"
#include "tests/support/scratch_folder.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;
using testing::Contains;
using testing::HasSubstr;
using testing::Key;
using testing::Not;
using testing::ThrowsMessage;

constexpr std::chrono::seconds kPatience{30};

Command Shell(const std::string& script) {
  return {.program = "/bin/sh",
          .arguments = {"-c", script},
          .environment = {{"PATH", "/usr/bin:/bin"}}};
}

// The program starts a process that leaves its session and its parent, as a crash handler does.
// That one holds a pipe open, whose end therefore tells of its death.
class StrayProcessTest : public testing::Test {
 protected:
  StrayProcessTest() { mkfifo(pipe_.c_str(), S_IRWXU); }

  [[nodiscard]] Command Program() const {
    return Shell("(setsid sh -c 'trap \"\" TERM; echo; exec sleep 600' >" + pipe_ +
                 " &); exec sleep 600");
  }

  void AwaitStray() {
    reader_ = Descriptor(open(pipe_.c_str(), O_RDONLY | O_CLOEXEC));
    ASSERT_EQ(ReadByte(), 1);
  }

  ssize_t ReadByte() {
    char byte = 0;
    return read(reader_.get(), &byte, 1);
  }

  ScratchFolder folder_;
  std::string pipe_ = folder_.path() / "pipe";
  Descriptor reader_;
};

TEST_F(StrayProcessTest, IsGoneWhenKillReturns) {
  ProcessTree processes(AgentProgram(), Program());
  AwaitStray();
  fcntl(reader_.get(), F_SETFL, O_NONBLOCK);
  processes.Signal(SIGTERM);
  ASSERT_EQ(ReadByte(), -1);

  processes.Kill();

  EXPECT_EQ(ReadByte(), 0);
}

TEST_F(StrayProcessTest, GoesWhenTheAgentIsKilled) {
  const pid_t agent = fork();
  ASSERT_GE(agent, 0);
  if (agent == 0) {
    ProcessTree(AgentProgram(), Program()).WaitUntilGone(kPatience);
    _exit(0);
  }
  AwaitStray();

  kill(agent, SIGKILL);

  EXPECT_EQ(ReadByte(), 0);
  int status = 0;
  waitpid(agent, &status, 0);
  EXPECT_TRUE(WIFSIGNALED(status));
}

TEST(ProcessTreeTest, TellsHowTheProgramEndedAndKeepsTheEndOfItsOutput) {
  ProcessTree exiting(AgentProgram(), Shell("seq 100000; echo last words >&2; exit 3"));
  ProcessTree crashing(AgentProgram(), Shell("kill -SEGV $$"));
  ProcessTree missing(AgentProgram(), {.program = "/no/such/browser"});
  for (ProcessTree* tree : {&exiting, &crashing, &missing}) {
    ASSERT_TRUE(tree->WaitUntilGone(kPatience));
  }

  EXPECT_EQ(exiting.exit()->Describe(), "exited with code 3");
  EXPECT_THAT(exiting.output(), testing::EndsWith("100000\nlast words\n"));
  EXPECT_LE(exiting.output().size(), 32 << 10);
  EXPECT_EQ(crashing.exit()->Describe(), "was killed by signal 11");
  EXPECT_THAT(missing.output(), HasSubstr("can't run /no/such/browser"));
}

TEST(ProcessTreeTest, RemovesTheProgramsTemporaryFiles) {
  const ScratchFolder folder;
  Command command = Shell("touch \"$TMPDIR/socket\"");
  command.environment["TMPDIR"] = folder.path();
  ProcessTree processes(AgentProgram(), command);
  ASSERT_TRUE(processes.WaitUntilGone(kPatience));

  EXPECT_EQ(processes.exit()->number, 0);
  EXPECT_TRUE(fs::is_empty(folder.path()));
}

TEST(BrowserEnvironmentTest, KeepsDriverSettingsAndNeitherSecretsNorTheUsersCaches) {
  const ScratchFolder caches;
  const Environment environment = BrowserEnvironment({{"HF_TOKEN", "hf_secret"},
                                                      {"VK_API_TOKEN", "secret"},
                                                      {"VK_DRIVER_FILES", "lvp.json"},
                                                      {"https_proxy", "proxy:3128"},
                                                      {"HOME", "/home/ada"},
                                                      {"MESA_SHADER_CACHE_DISABLE", "1"},
                                                      {"TMPDIR", caches.path()}},
                                                     caches.path(), /*keeps_home=*/false);

  for (const char* name : {"HF_TOKEN", "VK_API_TOKEN", "MESA_SHADER_CACHE_DISABLE"}) {
    EXPECT_THAT(environment, Not(Contains(Key(name))));
  }
  EXPECT_EQ(environment.at("VK_DRIVER_FILES"), "lvp.json");
  EXPECT_EQ(environment.at("https_proxy"), "proxy:3128");
  for (const char* name : {"HOME", "MESA_SHADER_CACHE_DIR", "__GL_SHADER_DISK_CACHE_PATH"}) {
    EXPECT_EQ(fs::path(environment.at(name)).parent_path(), caches.path()) << name;
  }
  EXPECT_EQ(environment.at("TMPDIR"), "/tmp");
}

class DiscoveryTest : public testing::Test {
 protected:
  std::string Install(const std::string& name, const std::string& script) {
    const fs::path path = folder_.path() / name;
    WriteFileDurably(path, "#!/bin/sh\n" + script);
    fs::permissions(path, fs::perms::owner_all);
    return path;
  }

  std::vector<FoundBrowser> Find() {
    return FindBrowsers(
        {KnownChromium(kLinuxChromiumFlavour), KnownChrome(kLinuxChromiumFlavour), KnownFirefox()},
        host_, {});
  }

  ScratchFolder folder_;
  BrowserHost host_ = {.supervisor = AgentProgram(),
                       .environment = {{"PATH", folder_.path()}, {"HOME", "/home/ada"}},
                       .probe_folder = folder_.path() / "probe"};
};

TEST_F(DiscoveryTest, FindsWorkingBrowsersOnPathAndSeesUpgrades) {
  Install("chromium", "echo libva 2.17 failed >&2; echo Chromium 156.0.1.2 built on Debian 12.1");
  Install("firefox", "echo Firefox is not installed; exit 1");
  Install("firefox-esr", "echo Mozilla Firefox 153.9.0esr");

  const std::vector<FoundBrowser> found = Find();
  Install("chromium", "echo Chromium 157.0.0.1");

  ASSERT_EQ(found.size(), 2);
  EXPECT_EQ(found[0].version, "156.0.1.2");
  EXPECT_EQ(found[0].browser->ReadVersion({}), "157.0.0.1");
  EXPECT_EQ(found[1].browser->name(), "firefox");
  EXPECT_EQ(found[1].version, "153.9.0esr");
}

TEST_F(DiscoveryTest, SettingsWin) {
  Install("chromium", "echo Chromium 156.0");
  Install("firefox", "echo Mozilla Firefox 153.0");
  host_.environment["PADDOCK_CHROMIUM"] = "";
  host_.environment["PADDOCK_FIREFOX"] = Install("nightly", "echo Mozilla Firefox 160.0a1");

  const std::vector<FoundBrowser> found = Find();

  ASSERT_EQ(found.size(), 1);
  EXPECT_EQ(found[0].version, "160.0a1");
}

TEST_F(DiscoveryTest, SettingThatNamesNoWorkingBrowserIsAnError) {
  host_.environment["PADDOCK_CHROME"] = "/no/such/chrome";
  EXPECT_THAT([&] { Find(); }, ThrowsMessage<Error>(HasSubstr("PADDOCK_CHROME: there is no")));
  host_.environment["PADDOCK_CHROME"] = Install("broken", "echo no libnss3.so; exit 127");
  EXPECT_THAT([&] { Find(); }, ThrowsMessage<Error>(HasSubstr("no libnss3.so")));
}

TEST_F(DiscoveryTest, NamedBrowsersComeLastWithTheirOwnProgramOrFlags) {
  Install("chromium", "echo Chromium 156.0");
  host_.environment["PADDOCK_BROWSER_CHROME_CANARY"] = Install("my chrome", "echo Chrome 160.0");
  host_.environment["PADDOCK_BROWSER_CHROMIUM_NO_JIT_FLAGS"] = " --js-flags='--a --b'  --c\r\n";
  host_.environment["PADDOCK_BROWSER_FIREFOX_GONE"] = "";

  const std::vector<FoundBrowser> found = Find();

  ASSERT_EQ(found.size(), 3);
  EXPECT_THAT(found[0].browser->flags(), testing::IsEmpty());
  EXPECT_EQ(found[1].browser->name() + " " + found[1].version, "chrome-canary 160.0");
  EXPECT_EQ(found[2].browser->name() + " " + found[2].version, "chromium-no-jit 156.0");
  EXPECT_THAT(found[2].browser->flags(), testing::ElementsAre("--js-flags=--a --b", "--c"));
}

TEST_F(DiscoveryTest, NamedBrowserThatCannotBeIsAnError) {
  for (const auto& [setting, value, words] : {
           std::tuple{"PADDOCK_BROWSER_CANARY", "/bin/true", "and then a label"},
           {"PADDOCK_BROWSER_CHROME", "/bin/true", "and then a label"},
           {"PADDOCK_BROWSER_FLAGS", "--a", "and then a label"},
           {"PADDOCK_BROWSER_CHROME_X", "/no/such", "PADDOCK_BROWSER_CHROME_X: there is no"},
           {"PADDOCK_BROWSER_CHROME_X_FLAGS", "--lang en", "\"en\" is no flag"},
           {"PADDOCK_BROWSER_CHROME_X_FLAGS", "--user-data-dir=/a", "remove --user-data-dir"},
       }) {
    host_.environment[setting] = value;
    EXPECT_THAT([&] { Find(); }, ThrowsMessage<Error>(HasSubstr(words)));
    host_.environment.erase(setting);
  }
}

TEST(OwnFlags, AddToListsOfFeaturesAndOtherwiseComeLast) {
  std::vector<std::string> arguments = {"--enable-dawn-features=f16", "--use-angle=vulkan"};
  AddOwnFlags({"--use-angle=gl", "--enable-dawn-features=fast", "--enable-features=A"}, arguments);
  EXPECT_THAT(arguments,
              testing::ElementsAre("--enable-dawn-features=f16,fast", "--use-angle=vulkan",
                                   "--use-angle=gl", "--enable-features=A"));
}

TEST_F(DiscoveryTest, SnapKeepsItsCachesWhereItCanOpenThem) {
  Install("firefox", "echo Mozilla Firefox 153.0; exit\nexec /snap/bin/firefox \"$@\"");
  EXPECT_THAT(Find().at(0).browser->CacheRoot("/home/ada/.local/caches")->string(),
              testing::StartsWith("/home/ada/snap/firefox/common/paddock/"));
}

TEST_F(DiscoveryTest, ChromiumGetsTheFlagsForItsGpuAndUserAndItsExitIsRecorded) {
  host_.hardware.add_gpus("NVIDIA H200");
  Install("chromium", "echo Chromium 156.0; exit 5");
  Mailbox<std::string> exits;
  const auto running =
      Find().at(0).browser->Start({.url = "http://page/#token",
                                   .caches = folder_.path() / "caches",
                                   .on_exit = [&](const std::string& how) { exits.Push(how); }});
  ASSERT_EQ(exits.Pop(Clock::now() + kPatience), "exited with code 5");
  running->Kill();
  v1::BrowserRecord record;
  running->Record(record);

  EXPECT_EQ(record.exit_code(), 5);
  EXPECT_THAT(record.arguments(), Contains(HasSubstr("vulkan_enable_f16_on_nvidia")));
  EXPECT_THAT(record.arguments(), Contains("--no-sandbox").Times(geteuid() == 0 ? 1 : 0));
  EXPECT_THAT(record.arguments(), Not(Contains(HasSubstr("#token"))));
}

TEST_F(DiscoveryTest, HubTokenReachesNeitherTheBrowserNorItsRecord) {
  host_.environment["HF_TOKEN"] = "hf_secret";
  Install("chromium", "echo Chromium 156.0; /usr/bin/env");
  Mailbox<std::string> exits;
  const auto running =
      Find().at(0).browser->Start({.url = "http://page/",
                                   .caches = folder_.path() / "caches",
                                   .on_exit = [&](const std::string& how) { exits.Push(how); }});
  ASSERT_TRUE(exits.Pop(Clock::now() + kPatience));
  running->Kill();
  v1::BrowserRecord record;
  running->Record(record);

  EXPECT_THAT(record.log(), HasSubstr("HOME="));
  EXPECT_THAT(record.SerializeAsString(), Not(HasSubstr("hf_secret")));
}

TEST_F(DiscoveryTest, FirefoxIsAskedToCloseItsWindowAndACrashIsNoOrderlyShutdown) {
  const auto quits_in_order = [&](const std::string& last_command) {
    Install("firefox", "echo Mozilla Firefox 153.0 \"$@\"; " + last_command);
    const auto running = Find().at(0).browser->Start({.url = "http://page/#token",
                                                      .caches = folder_.path() / "caches",
                                                      .on_exit = [](const std::string&) {}});
    const bool in_order = running->Quit({});
    v1::BrowserRecord record;
    running->Record(record);
    EXPECT_THAT(record.log(), HasSubstr("http://page/?close#token"));
    EXPECT_EQ(record.exit_case() == v1::BrowserRecord::EXIT_NOT_SET, in_order);
    return in_order;
  };

  EXPECT_TRUE(quits_in_order("exit 0"));
  EXPECT_FALSE(quits_in_order("kill -SEGV $$"));
}

}  // namespace
}  // namespace paddock::agent
