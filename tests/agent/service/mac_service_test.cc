#include "agent/service/launchd/mac_service.h"

#include <gmock/gmock.h>

#include <boost/property_tree/xml_parser.hpp>

#include "tests/agent/stand_in_mac.h"
#include "tests/support/fixtures.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;
using boost::property_tree::ptree;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

// As the real one, it refuses to load a job that is loaded, and goes on refusing for a while after
// that is booted out.
constexpr const char* kLaunchctl = R"(cd "$HOME"
case $1,$2 in
  print,gui/*/paddock-agent) test -e loaded ;;
  print,gui/*) test ! -e logged-out || { echo Could not find domain; exit 113; } ;;
  enable,gui/*/paddock-agent) touch enabled ;;
  bootout,gui/*/paddock-agent) mv loaded unloading ;;
  bootstrap,gui/*)
    if rm unloading || [ -e loaded ] || [ ! -e enabled ] || [ -e broken ]; then
      echo Bootstrap failed: 5: Input/output error
      exit 5
    fi
    cp "$3" loaded ;;
  *) exit 64 ;;
esac)";

std::vector<std::string> Texts(const ptree& element) {
  std::vector<std::string> texts;
  for (const auto& child : element) texts.push_back(child.second.data());
  return texts;
}

ptree ValueIn(const fs::path& file, const std::string& key) {
  ptree plist;
  read_xml(file.string(), plist, boost::property_tree::xml_parser::no_comments);
  bool found = false;
  for (const auto& [tag, element] : plist.get_child("plist.dict")) {
    if (found) return element;
    found = tag == "key" && element.data() == key;
  }
  return {};
}

class MacServiceTest : public StandInMac {
 protected:
  MacServiceTest() { Install("launchctl", kLaunchctl); }

  // In the plist that launchd has loaded.
  [[nodiscard]] ptree Loaded(const std::string& key) const {
    return ValueIn(home_ / "loaded", key);
  }

  void ExpectRefusal(const std::string& words) {
    EXPECT_THAT([&] { PrepareLaunchAgent(request_); }, ThrowsMessage<Error>(HasSubstr(words)));
    EXPECT_FALSE(fs::exists(home_ / "Library"));
  }

  ServiceRequest request_ = {.program = tools_.supervisor,
                             .data_folder = home_ / "data",
                             .environment = tools_.environment};
};

TEST_F(MacServiceTest, JobIsInteractiveInTheDesktopSessionAndReplacesAnEarlierOne) {
  const auto service = PrepareLaunchAgent(request_);
  EXPECT_TRUE(fs::is_empty(home_ / "Library/LaunchAgents"));
  EXPECT_THAT(service->Install(), Not(HasSubstr("guards")));

  EXPECT_EQ(Loaded("LimitLoadToSessionType").data(), "Aqua");
  EXPECT_EQ(Loaded("ProcessType").data(), "Interactive");
  EXPECT_EQ(ReadFile(home_ / "loaded"),
            ReadFile(home_ / "Library/LaunchAgents/paddock-agent.plist"));

  request_.data_folder = home_ / "Documents/data";
  EXPECT_THAT(PrepareLaunchAgent(request_)->Install(), HasSubstr("guards"));
  EXPECT_EQ(Texts(Loaded("ProgramArguments")).at(2), request_.data_folder);
}

TEST_F(MacServiceTest, JobHasTheProgramsLocalNetworkPermissionAndSaysWhereThatIsGiven) {
  const auto service = PrepareLaunchAgent(request_);
  service->Install();

  EXPECT_THAT(
      Texts(Loaded("AssociatedBundleIdentifiers")),
      ElementsAre(
          ValueIn(InCheckout("agent/service/launchd/Info.plist"), "CFBundleIdentifier").data()));
  EXPECT_THAT(
      ValueIn(InCheckout("agent/service/launchd/Info.plist"), "NSLocalNetworkUsageDescription")
          .data(),
      HasSubstr("coordinator"));
  EXPECT_THAT(
      service->help().connection_fix,
      HasSubstr(ValueIn(InCheckout("agent/service/launchd/Info.plist"), "CFBundleName").data() +
                " on in System Settings > Privacy & Security > Local Network"));
}

TEST_F(MacServiceTest, PlistKeepsOddPathsAndSettingsAndNoSecret) {
  request_.data_folder = home_ / R"(<a> &amp; "b" 'é' ]]> {0} <!--)";
  request_.environment.insert({{"PADDOCK_CHROME", ""},
                               {"PADDOCK_FIREFOX", "R&D</string>"},
                               {"PADDOCK_HUB_TOKEN", "hf_secret"},
                               {"HF_TOKEN", "hf_secret"}});

  PrepareLaunchAgent(request_)->Install();

  EXPECT_THAT(
      Texts(Loaded("ProgramArguments")),
      ElementsAre(request_.program.string(), "--data", request_.data_folder->string(), "run"));
  EXPECT_THAT(Texts(Loaded("EnvironmentVariables")),
              ElementsAre("PADDOCK_CHROME", "", "PADDOCK_FIREFOX", "R&D</string>", "PATH",
                          (home_ / "tools").string()));
}

TEST_F(MacServiceTest, WhatCannotWorkIsRefusedBeforeAnythingIsWritten) {
  for (const char* name : {"bell\a", "not \xff UTF-8", "\uFFFF"}) {
    request_.data_folder = home_ / name;
    ExpectRefusal("not one line of UTF-8");
  }
  WriteFileDurably(home_ / "logged-out", "");
  ExpectRefusal("no desktop session");
  request_.system_wide = true;
  ExpectRefusal("without sudo");
}

TEST_F(MacServiceTest, RefusalToLoadIsTold) {
  WriteFileDurably(home_ / "broken", "");
  EXPECT_THAT([&] { PrepareLaunchAgent(request_)->Install(); },
              ThrowsMessage<Error>(HasSubstr("Bootstrap failed: 5")));
}

}  // namespace
}  // namespace paddock::agent
