#include "agent/service/service.h"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <sys/stat.h>
#include <unistd.h>

#include <future>

#include "agent/cli/browser_check.h"
#include "agent/os/posix/acting_as.h"
#include "agent/os/posix/environment.h"
#include "agent/os/posix/tool.h"
#include "agent/service/first_connection.h"
#include "agent/service/proxies.h"
#include "agent/service/systemd/account.h"
#include "agent/service/systemd/unit.h"
#include "proto/base/paths.h"
#include "proto/base/process.h"
#include "proto/base/random_id.h"
#include "tests/support/fixtures.h"
#include "tests/support/scratch_folder.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

uid_t OwnerOf(const fs::path& path) {
  struct stat status = {};
  EXPECT_EQ(stat(path.c_str(), &status), 0) << path;
  return status.st_uid;
}

// Only root can give files away, so anyone else runs the test again as root of a user namespace.
bool RanAgainAsRoot() {
  if (geteuid() == 0) return false;
  const testing::TestInfo& test = *testing::UnitTest::GetInstance()->current_test_info();
  const std::string filter =
      fmt::format("--gtest_filter={}.{}", test.test_suite_name(), test.name());
  const ToolResult result =
      Tools{.supervisor = AgentProgram(), .environment = CurrentEnvironment()}.Run(
          {"unshare", "--map-auto", "--map-root-user", ProgramPath(), filter},
          std::chrono::minutes(1));
  EXPECT_TRUE(result.succeeded()) << result.output;
  EXPECT_THAT(result.output, HasSubstr("1 test."));
  return true;
}

// The system's tools are stand-ins, and its folders are under a scratch folder.
class ServiceTest : public testing::Test {
 protected:
  ServiceTest() {
    MakePrivateFolder(tools_);
    for (const char* tool : {"systemctl", "loginctl", "useradd"}) StandIn(tool, "exit 0");
  }

  void StandIn(const std::string& tool, const std::string& script) {
    WriteFileDurably(tools_ / tool,
                     "#!/bin/sh\necho " + tool + " \"$@\" >>\"$HOME/calls\"\n" + script);
    fs::permissions(tools_ / tool, fs::perms::owner_all);
  }

  // What the real systemd finds wrong with a unit file.
  std::string Complaints(const fs::path& unit) {
    ProcessTree verify(AgentProgram(),
                       {.program = "/usr/bin/env",
                        .arguments = {"systemd-analyze", "verify", "--recursive-errors=no", unit},
                        .environment = {{"PATH", "/usr/bin:/bin"}, {"TMPDIR", root_}}});
    EXPECT_TRUE(verify.WaitUntilGone(std::chrono::minutes(1)));
    EXPECT_EQ(verify.exit()->number, 0);
    return verify.output();
  }

  ScratchFolder folder_;
  fs::path root_ = fs::canonical(folder_.path());
  fs::path tools_ = root_ / "tools";
  fs::path user_unit_ = root_ / ".config/systemd/user/paddock-agent.service";
  ServiceRequest request_ = {.program = AgentProgram(),
                             .data_folder = root_ / "data",
                             .environment = {{"PATH", tools_}, {"HOME", root_}},
                             .account = "nobody",
                             .root = root_};
};

TEST_F(ServiceTest, UsersUnitIsEnabledStartedAndLingersAndMayBeInstalledAgain) {
  const auto service = PrepareService(request_);
  EXPECT_TRUE(fs::is_empty(user_unit_.parent_path()));

  EXPECT_THAT(service->Install(), Not(HasSubstr("refused")));
  EXPECT_THAT(ReadFile(root_ / "calls"), EndsWith("systemctl --user daemon-reload\n"
                                                  "systemctl --user enable paddock-agent.service\n"
                                                  "systemctl --user restart paddock-agent.service\n"
                                                  "loginctl --no-ask-password enable-linger\n"));
  const std::string unit = ReadFile(user_unit_);
  PrepareService(request_)->Install();
  EXPECT_EQ(ReadFile(user_unit_), unit);
}

TEST_F(ServiceTest, UnitKeepsOddPathsAndSettingsAndNoSecret) {
  request_.program = root_ / "100% $HOME agent";
  fs::create_symlink(AgentProgram(), request_.program);
  request_.data_folder = root_ / R"(a "b" \ %h $HOME)";
  request_.environment.insert({{"PADDOCK_FIREFOX", "/opt/50% off/firefox"},
                               {"PADDOCK_CHROME", ""},
                               {"PADDOCK_HUB_TOKEN", "hf_secret"},
                               {"HF_TOKEN", "hf_secret"},
                               {"https_proxy", "http://ada:hf_secret@proxy.example"}});

  PrepareService(request_)->Install();

  EXPECT_THAT(
      ReadFile(user_unit_),
      AllOf(HasSubstr("ExecStart=\":" + root_.string() + "/100%% $HOME agent\" --data "),
            HasSubstr(R"(/a \"b\" \\ %%h $HOME" run)"),
            HasSubstr("Environment=\"PADDOCK_FIREFOX=/opt/50%% off/firefox\"\n"),
            HasSubstr("Environment=\"PADDOCK_CHROME=\"\n"),
            HasSubstr("Environment=\"PATH=" + tools_.string()), Not(HasSubstr("hf_secret"))));
  EXPECT_EQ(Complaints(user_unit_), "");
}

TEST_F(ServiceTest, SystemUnitIsValid) {
  const fs::path unit = root_ / "paddock-agent.service";
  WriteFileDurably(unit, UnitFileText({.program = AgentProgram(),
                                       .data_folder = "/var/lib/paddock-agent",
                                       .account = "paddock-agent",
                                       .groups = {"video", "render"}}));
  fs::permissions(unit, fs::perms{0644});
  EXPECT_THAT(ReadFile(unit), HasSubstr("User=paddock-agent\nSupplementaryGroups=video render\n"));
  EXPECT_EQ(Complaints(unit), "");
}

TEST_F(ServiceTest, PackagedUnitIsTheOneThatJoinWouldWrite) {
  EXPECT_EQ(ReadFile(InCheckout("deploy/systemd/paddock-agent.service.in")),
            UnitFileText({.program = "@CMAKE_INSTALL_PREFIX@/bin/paddock-agent",
                          .data_folder = "/var/lib/paddock-agent",
                          .account = "paddock-agent",
                          .groups = {"video", "render"}}));
}

TEST_F(ServiceTest, PackagedUnitIsAddedToAndNeverHidden) {
  if (RanAgainAsRoot()) return;
  fs::permissions(root_, fs::perms{0755});
  const fs::path packaged = root_ / "usr/lib/systemd/system/paddock-agent.service";
  const fs::path whole = root_ / "etc/systemd/system/paddock-agent.service";
  const fs::path drop_in = root_ / "etc/systemd/system/paddock-agent.service.d/join.conf";
  request_.system_wide = true;
  request_.environment["PADDOCK_GPU"] = "4090";
  const auto install_from = [&](const char* folder) {
    MakePublicFolder(root_ / folder);
    request_.program = root_ / folder / "paddock-agent";
    fs::copy_file(AgentProgram(), request_.program, fs::copy_options::skip_existing);
    PrepareService(request_)->Install();
  };
  install_from("checkout/bin");
  MakePublicFolder(packaged.parent_path());
  WriteFileDurably(packaged, "");

  install_from("usr/bin");

  EXPECT_FALSE(fs::exists(whole));
  EXPECT_THAT(ReadFile(root_ / "calls"), HasSubstr("reenable paddock-agent.service"));
  EXPECT_THAT(ReadFile(drop_in), AllOf(HasSubstr("PADDOCK_GPU=4090"),
                                       HasSubstr("ReadWritePaths=\"-" + root_.string() + "/data")));
  WriteFileDurably(
      whole, absl::StrReplaceAll(ReadFile(InCheckout("deploy/systemd/paddock-agent.service.in")),
                                 {{"@CMAKE_INSTALL_PREFIX@", "/nowhere"}}));
  fs::permissions(whole, fs::perms{0644});
  EXPECT_EQ(Complaints(whole), "");

  install_from("checkout/bin");
  EXPECT_THAT(ReadFile(whole), HasSubstr("checkout/bin"));
  EXPECT_FALSE(fs::exists(drop_in));
}

TEST_F(ServiceTest, RefusedLingeringIsToldWithItsFix) {
  StandIn("loginctl", "echo Access denied >&2; exit 1");
  EXPECT_THAT(PrepareService(request_)->Install(),
              AllOf(HasSubstr("Access denied"), HasSubstr("sudo loginctl enable-linger")));
}

TEST_F(ServiceTest, WhatWouldFailFailsBeforeAnInviteIsNeeded) {
  const auto fails_with = [&](const char* words) {
    EXPECT_THAT([&] { PrepareService(request_); }, ThrowsMessage<Error>(HasSubstr(words)));
  };
  request_.environment["PADDOCK_FIREFOX"] = "firefox\nUser=root";
  fails_with("not one line");
  StandIn("systemctl", "echo Failed to connect to bus >&2; exit 1");
  fails_with("Failed to connect to bus");
  request_.environment["PADDOCK_CACHE_SIZE"] = "plenty";
  fails_with("must be a size");
  EXPECT_FALSE(fs::exists(user_unit_));
}

TEST_F(ServiceTest, SystemUnitsUserIsAddedAsASystemUser) {
  request_.system_wide = true;
  request_.account = "paddock-test-" + RandomId().substr(0, 8);
  EXPECT_THAT([&] { PrepareService(request_); },
              ThrowsMessage<Error>(HasSubstr("no unprivileged user")));
  EXPECT_THAT(ReadFile(root_ / "calls"), HasSubstr("useradd --system --user-group"));
}

TEST_F(ServiceTest, SystemUnitsUserGetsAnAgentsFolderAndNoOther) {
  if (RanAgainAsRoot()) return;
  fs::permissions(root_, fs::perms{0755});
  request_.system_wide = true;
  request_.program = tools_ / "paddock-agent";
  fs::copy_file(AgentProgram(), request_.program);
  const fs::path data = *request_.data_folder;
  MakePrivateFolder(data);
  WriteFileDurably(data / "key.pem", "");
  EXPECT_THAT([&] { PrepareService(request_); }, ThrowsMessage<Error>(HasSubstr("other files")));
  EXPECT_EQ(OwnerOf(data), 0);

  WriteFileDurably(data / "credentials.json", "");
  EXPECT_THAT(PrepareService(request_)->Install(), HasSubstr("runs a copy"));

  EXPECT_THAT(ReadFile(root_ / "etc/systemd/system/paddock-agent.service"),
              AllOf(HasSubstr("User=nobody\n"), HasSubstr("usr/local/libexec/paddock-agent\"")));
  const uid_t user = OwnerOf(data);
  EXPECT_NE(user, 0);
  EXPECT_EQ(OwnerOf(data / "key.pem"), user);
  {
    const ActingAs acting(user, user);
    WriteFileDurably(data / "credentials.json", "");
  }
  EXPECT_EQ(OwnerOf(data / "credentials.json"), user);
  EXPECT_EQ(geteuid(), 0);
}

TEST_F(ServiceTest, SystemUnitsBrowserIsTriedAsItsUser) {
  if (RanAgainAsRoot()) return;
  fs::permissions(root_, fs::perms{0755});
  fs::permissions(tools_, fs::perms{0755});
  request_.system_wide = true;
  request_.program = root_ / "paddock-agent";
  fs::copy_file(AgentProgram(), request_.program);
  fs::permissions(request_.program, fs::perms{0755});
  // As a snap, it would run for whoever typed the command.
  StandIn("chromium", R"([ $(/usr/bin/id -u) = 0 ] && echo Chromium 156.0 snap && exit
    echo "Sorry, $USER, home directories outside of /home needs configuration."; exit 1)");
  fs::permissions(tools_ / "chromium", fs::perms{0755});

  const ServiceProcess process = PrepareService(request_)->process();
  std::vector<std::string> words = process.words;
  words.insert(words.end(), {kCheckBrowsersCommand, *request_.data_folder});
  const ToolResult result =
      Tools{.supervisor = AgentProgram(), .environment = process.environment}.Run(
          words, std::chrono::minutes(1));

  EXPECT_THAT(result.output, HasSubstr("Sorry, nobody, home directories"));
  EXPECT_EQ(result.exit->number, static_cast<int>(BrowserCheck::kNothing));
  EXPECT_THAT(PrepareService(request_)->help().browser_fix,
              AllOf(HasSubstr("snaps"), HasSubstr("without sudo")));
}

class FirstConnectionTest : public testing::Test {
 protected:
  [[nodiscard]] std::optional<StartFailure> Await() const {
    return AwaitFirstConnection(folder_.path(), wait_);
  }

  ScratchFolder folder_;
  ConnectionWait wait_ = {.since = std::chrono::system_clock::now(),
                          .start_limit = std::chrono::minutes(1),
                          .retry_limit = std::chrono::minutes(1)};
  StartStatus status_{folder_.path()};
};

TEST_F(FirstConnectionTest, FailuresAreWaitedOutAndLaterOnesDontCount) {
  status_.Failed("No route to host");
  auto waiting = std::async(std::launch::async, [&] { return Await(); });
  EXPECT_EQ(waiting.wait_for(std::chrono::milliseconds(200)), std::future_status::timeout);

  status_.Connected();
  status_.Failed("lost the coordinator");

  EXPECT_FALSE(waiting.get());
}

TEST_F(FirstConnectionTest, LastingFailureIsTheAgentsLast) {
  wait_.retry_limit = {};
  status_.Failed("Connection refused");
  status_.Failed("No route\nto host");
  const StartFailure failure = Await().value();
  EXPECT_EQ(failure.error, "No route\nto host");
  EXPECT_TRUE(failure.tried_to_connect);
}

TEST_F(FirstConnectionTest, EarlierAgentsConnectionProvesNothing) {
  wait_ = {.since = std::chrono::system_clock::now() + std::chrono::milliseconds(1),
           .start_limit = std::chrono::milliseconds(100)};
  status_.Connected();
  const StartFailure failure = Await().value();
  EXPECT_THAT(failure.error, HasSubstr("no sign"));
  EXPECT_FALSE(failure.tried_to_connect);
}

TEST(ProxiesTest, ServicesOwnEnvironmentHasTheLastWord) {
  const ScratchFolder folder;
  KeepProxies(folder.path(), {{"GRPC_PROXY", "http://ada:a=b@proxy.example"},
                              {"NO_GRPC_PROXY", "kept.example\nPADDOCK_STRAY=1"},
                              {"PADDOCK_STRAY", "1"}});
  setenv("NO_GRPC_PROXY", "own.example", /*replace=*/1);

  UseKeptProxies(folder.path());

  Environment environment = CurrentEnvironment();
  for (const char* name : {"GRPC_PROXY", "NO_GRPC_PROXY"}) unsetenv(name);
  EXPECT_EQ(environment["GRPC_PROXY"], "http://ada:a=b@proxy.example");
  EXPECT_EQ(environment["NO_GRPC_PROXY"], "own.example");
  EXPECT_FALSE(environment.contains("PADDOCK_STRAY"));
}

}  // namespace
}  // namespace paddock::agent
