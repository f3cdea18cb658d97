#include <fcntl.h>
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <csignal>

#include "agent/base/read_files.h"
#include "agent/devices/mac/awake.h"
#include "agent/devices/mac/mac_system.h"
#include "agent/runtimes/discovery.h"
#include "agent/runtimes/webdriver/stuck_safari.h"
#include "tests/agent/stand_in_mac.h"

namespace paddock::agent {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

// The process under test holds a pipe open, whose end therefore tells of its death.
class MacProcessTest : public StandInMac {
 protected:
  MacProcessTest() {
    mkfifo((home_ / "pipe").c_str(), S_IRWXU);
    Install(home_ / "holder", R"(exec 3>"$HOME/pipe"; echo "$*" >&3; exec sleep 100)");
  }

  [[nodiscard]] Command Shell(const std::string& script) const {
    return {.program = "/bin/sh",
            .arguments = {"-c", script},
            .environment = {{"PATH", "/usr/bin:/bin"}, {"HOME", home_}}};
  }

  // Returns its arguments.
  std::string AwaitHolder() {
    reader_ = Descriptor(open((home_ / "pipe").c_str(), O_RDONLY | O_CLOEXEC));
    std::string line;
    for (char byte = 0; read(reader_.get(), &byte, 1) == 1 && byte != '\n';) line += byte;
    return line;
  }

  bool HolderEnds(std::chrono::milliseconds limit = kMacPatience) {
    pollfd pipe = {.fd = reader_.get(), .events = POLLIN};
    return poll(&pipe, 1, static_cast<int>(limit.count())) == 1;
  }

  Descriptor reader_;
};

TEST_F(MacProcessTest, ProcessIsKilledWhileItKeepsItsParentItsSessionOrTheLog) {
  for (const char* start :
       {"setsid ~/holder >/dev/null 2>&1 &", "(~/holder >/dev/null 2>&1 &);",
        "(setsid ~/holder >/dev/null &);", "(setsid sh -c 'setsid ~/holder >&- 2>&- & wait' &);"}) {
    ProcessTree processes(tools_.supervisor, Shell(std::string(start) + " exec sleep 100"));
    AwaitHolder();
    processes.Kill();
    EXPECT_TRUE(HolderEnds()) << start;
  }
}

TEST_F(MacProcessTest, AnotherTreeIsLeftAlone) {
  ProcessTree ours(tools_.supervisor, Shell("exec sleep 100"));
  const ProcessTree other(tools_.supervisor, Shell("(setsid ~/holder &); exec sleep 100"));
  AwaitHolder();

  ours.Kill();

  EXPECT_FALSE(HolderEnds({}));
  EXPECT_FALSE(other.exit());
}

TEST_F(MacProcessTest, OrphanIsWaitedForAndGetsTheQuitSignal) {
  ProcessTree processes(tools_.supervisor, Shell(R"(
    (sh -c 'trap "sleep 0.2; echo saved; exit" TERM; ~/holder & wait' &); exec sleep 100)"));
  AwaitHolder();

  processes.Signal(SIGTERM);

  ASSERT_TRUE(processes.WaitUntilGone(kMacPatience));
  EXPECT_THAT(processes.output(), HasSubstr("saved"));
}

TEST_F(MacProcessTest, StrayGoesWhenTheAgentIsKilled) {
  const pid_t agent = fork();
  ASSERT_GE(agent, 0);
  if (agent == 0) {
    ProcessTree(tools_.supervisor, Shell("(setsid ~/holder &); exec sleep 100"))
        .WaitUntilGone(kMacPatience);
    _exit(0);
  }
  AwaitHolder();

  kill(agent, SIGKILL);
  waitpid(agent, nullptr, 0);

  EXPECT_TRUE(HolderEnds());
}

TEST_F(MacProcessTest, ProgramGoesWhenItsSupervisorIsKilled) {
  ProcessTree processes(tools_.supervisor, Shell("exec ~/holder $PPID"));
  kill(std::stoi(AwaitHolder()), SIGKILL);
  ASSERT_TRUE(processes.WaitUntilGone(kMacPatience));

  processes.Kill();

  EXPECT_TRUE(HolderEnds());
}

TEST_F(MacProcessTest, CaffeinateRunsForAsLongAsItIsHeld) {
  EXPECT_EQ(KeepMacAwake(tools_), nullptr);
  Install("caffeinate", "exec ~/holder \"$@\"");

  auto awake = KeepMacAwake(tools_);
  EXPECT_EQ(AwaitHolder(), "-dimsu -w " + std::to_string(getpid()));
  EXPECT_FALSE(HolderEnds({}));
  awake.reset();

  EXPECT_TRUE(HolderEnds());
}

TEST_F(MacProcessTest, OnlyASafariThatADriverStartedIsEndedAndOnlyWhileNobodyIsThere) {
  const ProcessTree safari(tools_.supervisor, Shell("exec sh -c 'exec ~/holder $$'"));
  const std::string id = AwaitHolder();
  const std::string program =
      "/System/Volumes/Preboot/Cryptexes/App/System/Applications/Safari.app/Contents/MacOS/Safari";
  const std::string automated = program + " -ApplePersistenceIgnoreStateQuietly YES --automation";
  const auto ends = [&](const std::string& command, const std::string& idle_ns,
                        pid_t driver_owner = getpid()) {
    Install("ps", fmt::format("echo '  {} 1 {}\n 99999998 {} runner\n 99999999 99999998 "
                              "/usr/bin/safaridriver -p 4444'",
                              id, command, driver_owner));
    Install("ioreg", fmt::format(R"(echo '      "HIDIdleTime" = {}')", idle_ns));
    return EndAutomatedSafari("Safari", tools_, {});
  };
  const std::string an_hour = "3600000000000";

  EXPECT_FALSE(ends(program, an_hour));
  EXPECT_FALSE(ends("/usr/bin/lldb " + automated, an_hour));
  EXPECT_FALSE(
      ends("/Applications/Safari Technology Preview.app/Contents/MacOS/Safari Technology "
           "Preview --automation",
           an_hour));
  EXPECT_FALSE(ends(automated, "20000000000"));
  EXPECT_FALSE(ends(automated, ""));
  EXPECT_FALSE(ends(automated, an_hour, /*driver_owner=*/1));
  EXPECT_FALSE(HolderEnds({}));

  EXPECT_TRUE(ends(automated, an_hour));
  EXPECT_TRUE(HolderEnds());
}

TEST(UnattendedMacTest, IsOneThatRunsTheServiceUnlessTheSettingSaysOtherwise) {
  EXPECT_FALSE(IsUnattended({{"XPC_SERVICE_NAME", "0"}}));
  EXPECT_TRUE(IsUnattended({{"XPC_SERVICE_NAME", "paddock-agent"}}));
  EXPECT_FALSE(IsUnattended({{"XPC_SERVICE_NAME", "paddock-agent"}, {"PADDOCK_UNATTENDED", "0"}}));
  EXPECT_TRUE(IsUnattended({{"PADDOCK_UNATTENDED", "1"}}));
  EXPECT_THROW(IsUnattended({{"PADDOCK_UNATTENDED", "no"}}), Error);
}

class MacBrowserTest : public StandInMac {
 protected:
  MacBrowserTest() {
    Install("plutil", R"(test "$2" = CFBundleShortVersionString && cat "$6")");
    Install("xattr", R"(test "$2" = com.apple.quarantine && cat "$3/quarantine")");
    host_.probe_folder = home_ / "probe";
    host_.app_folders.at(0) = home_ / "shared";
  }

  std::vector<FoundBrowser> Find() { return FindBrowsers(mac_.known_browsers, host_, {}); }

  // Each start of it adds a line to ~/starts.
  void InstallApp(const std::string& app, const std::string& program, const std::string& version,
                  const std::string& script = "") {
    Install(home_ / app / "Contents/MacOS" / program, "echo start >>~/starts\n" + script);
    WriteFileDurably(home_ / app / "Contents/Info.plist", version + "\n");
  }

  v1::BrowserRecord Launch(Browser& browser) {
    Mailbox<std::string> exits;
    const auto running = browser.Start(
        {.url = "http://page/", .caches = home_ / "caches", .on_exit = [&](const std::string& how) {
           exits.Push(how);
         }});
    EXPECT_TRUE(exits.Pop(Clock::now() + kMacPatience));
    running->Kill();
    v1::BrowserRecord record;
    running->Record(record);
    return record;
  }

  SystemFacts mac_ = AskMac(tools_);
  BrowserHost host_ = mac_.browser_host;
};

TEST_F(MacBrowserTest, AppsAreFoundInBothFoldersBeforePath) {
  InstallApp("shared/Google Chrome.app", "Google Chrome", "151.0.7922.174");
  InstallApp("Applications/Firefox.app", "firefox", "153.0");
  Install("firefox", "echo Mozilla Firefox 140.0");

  const std::vector<FoundBrowser> found = Find();

  ASSERT_EQ(found.size(), 2);
  EXPECT_EQ(found[0].browser->name(), "chrome");
  EXPECT_EQ(found[0].version, "151.0.7922.174");
  EXPECT_EQ(found[1].version, "153.0");
  EXPECT_EQ(ReadText(home_ / "starts"), "");
}

TEST_F(MacBrowserTest, SafariNeedsTheDesktopAndForWebGpuANewerSystem) {
  Install("safaridriver", "echo 'Included with Safari 18.6 (20621.3.11.11.3)'");
  const FoundBrowser safari = Find().at(0);
  EXPECT_TRUE(safari.browser->needs_desktop());
  EXPECT_THAT(safari.browser->webgpu_fix(), HasSubstr("macOS 26"));
}

TEST_F(MacBrowserTest, SettingMayNameAnApp) {
  InstallApp("Google Chrome Dev.app", "Google Chrome Dev", "158.0.1.0");
  InstallApp("Firefox Nightly.app", "firefox", "160.0a1");
  host_.environment["PADDOCK_CHROME"] = home_ / "Google Chrome Dev.app/";
  host_.environment["PADDOCK_FIREFOX"] = home_ / "Firefox Nightly.app";

  const std::vector<FoundBrowser> found = Find();

  ASSERT_EQ(found.size(), 2);
  EXPECT_EQ(found[0].version, "158.0.1.0");
  EXPECT_EQ(found[1].version, "160.0a1");

  InstallApp("Calculator.app", "Calculator", "12.0");
  host_.environment["PADDOCK_CHROME"] = home_ / "Calculator.app";
  EXPECT_THROW(Find(), Error);
}

TEST_F(MacBrowserTest, AppThatGatekeeperHoldsIsNamedWithItsFixUntilItIsApproved) {
  InstallApp("shared/Google Chrome.app", "Google Chrome", "151.0",
             "test -e ~/approved || sleep 100");
  const auto set_flags = [&](const std::string& flags) {
    WriteFileDurably(home_ / "shared/Google Chrome.app/quarantine", flags + ";6a51855d;;3C86\n");
  };
  set_flags("0381");
  host_.version_limit = std::chrono::milliseconds(500);

  const FoundBrowser chrome = Find().at(0);
  EXPECT_EQ(chrome.version, "151.0");
  EXPECT_THAT(chrome.browser->advice(),
              testing::ContainsRegex("click Open.*quarantine '/.*/shared/Google Chrome.app'"));
  std::filesystem::remove(home_ / "starts");
  EXPECT_THAT([&] { Launch(*chrome.browser); },
              testing::ThrowsMessage<Error>(HasSubstr("Gatekeeper holds Google Chrome.app")));
  EXPECT_EQ(ReadText(home_ / "starts"), "");

  WriteFileDurably(home_ / "approved", "");
  set_flags("03c1");
  chrome.browser->Recheck({});
  EXPECT_EQ(chrome.browser->advice(), "");
  EXPECT_TRUE(Launch(*chrome.browser).has_exit_code());

  // As after an upgrade.
  std::filesystem::remove(home_ / "approved");
  set_flags("0181");
  EXPECT_THROW(chrome.browser->RequireStartable({}), Error);
}

TEST_F(MacBrowserTest, QuarantinedAppThatStartsAllTheSameIsUsed) {
  InstallApp("shared/Google Chrome.app", "Google Chrome", "151.0");
  WriteFileDurably(home_ / "shared/Google Chrome.app/quarantine", "0381;6a51855d;;3C86\n");
  EXPECT_EQ(Find().at(0).browser->advice(), "");
}

TEST_F(MacBrowserTest, ChromeGetsMetalAMockKeychainAndTheRealHome) {
  host_.hardware.add_gpus("NVIDIA GeForce GT 750M");
  host_.environment["HF_TOKEN"] = "hf_secret";
  InstallApp("shared/Chromium.app", "Chromium", "156.0", "env");

  const v1::BrowserRecord record = Launch(*Find().at(0).browser);

  EXPECT_THAT(record.arguments(), Contains("--use-angle=metal"));
  EXPECT_THAT(record.arguments(), Contains("--use-mock-keychain"));
  EXPECT_THAT(record.arguments(), Not(Contains(testing::ContainsRegex("[Vv]ulkan"))));
  // Chromium heeds only the last of these.
  EXPECT_THAT(record.arguments(), Contains(HasSubstr("--disable-features=")).Times(1));
  EXPECT_THAT(record.arguments(), Contains(HasSubstr("MacAppCodeSignClone")));
  EXPECT_THAT(record.log(), HasSubstr("HOME=" + home_.string() + "\n"));
  EXPECT_THAT(record.log(), Not(HasSubstr("hf_secret")));
}

}  // namespace
}  // namespace paddock::agent
