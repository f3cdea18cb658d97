#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "agent/devices/ios/lockdown.h"
#include "agent/devices/ios/phone_state.h"
#include "proto/base/process.h"
#include "tests/support/fixtures.h"

namespace paddock::agent {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr const char* kUdid = "00008110-000A1B2C3D4E5F60";
constexpr const char* kInfo = "ideviceinfo -u UDID -x";
constexpr const char* kCharge = "ideviceinfo -u UDID -q com.apple.mobile.battery";
constexpr const char* kBattery = "idevicediagnostics -u UDID ioregentry AppleSmartBattery";
constexpr const char* kThermal =
    "pymobiledevice3 notification get-state com.apple.system.thermalpressurelevel --udid UDID";
constexpr const char* kLowPower =
    "pymobiledevice3 notification get-state com.apple.system.lowpowermode --udid UDID";
constexpr const char* kChargeSample = R"(BatteryCurrentCapacity: 53
BatteryIsCharging: true
ExternalChargeCapable: true
ExternalConnected: true
FullyCharged: false
GasGaugeCapability: true
HasBattery: true
)";

ToolResult Printed(std::string output, int code = 0) {
  return {.exit = ProcessExit{.number = code}, .output = std::move(output)};
}

ToolResult PrintedPlist(const std::string& entries) {
  return Printed(fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
{}
</dict>
</plist>
)",
                             entries));
}

ToolResult Info(const std::string& more = "") {
  return PrintedPlist(more + R"(
	<key>DeviceName</key>
	<string>Zoë’s &lt;b&gt; &amp;
ProductType: iPad1,1</string>
	<key>ProductType</key>
	<string>iPhone14,2</string>
	<key>ProductVersion</key>
	<string>26.1</string>
	<key>SupportedDeviceFamilies</key>
	<array><integer>1</integer></array>)");
}

std::string TemperatureIn(const std::string& key, const std::string& hundredths) {
  return fmt::format("<key>{}</key><dict><key>Temperature</key><integer>{}</integer></dict>", key,
                     hundredths);
}

class PhoneReadersTest : public testing::Test {
 protected:
  v1::HardwareState State(const std::string& system_version = "26.1") {
    return ReadPhoneState(kUdid, system_version, run_);
  }

  v1::HardwareState StateWithBatteryAt(const std::string& hundredths) {
    outputs_[kBattery] = PrintedPlist(TemperatureIn("IORegistry", hundredths));
    return State();
  }

  std::map<std::string, ToolResult> outputs_;
  ToolResult otherwise_ = Printed("not installed", 127);
  ToolRunner run_ = [this](const std::vector<std::string>& words) {
    const auto found =
        outputs_.find(absl::StrReplaceAll(absl::StrJoin(words, " "), {{kUdid, "UDID"}}));
    return found == outputs_.end() ? otherwise_ : found->second;
  };
};

TEST_F(PhoneReadersTest, ListsOnlyUdidsAndTellsAFailureFromNoPhones) {
  EXPECT_EQ(ListUdids(run_), std::nullopt);
  const std::string old_udid(40, 'a');
  outputs_["idevice_id -l"] = Printed(fmt::format("warning: --x\n{}\n{}\n", kUdid, old_udid));
  EXPECT_EQ(ListUdids(run_), (std::set<std::string>{kUdid, old_udid}));
  outputs_["idevice_id -l"] = Printed("");
  EXPECT_EQ(ListUdids(run_), std::set<std::string>());
}

TEST_F(PhoneReadersTest, ClassComesFromTheProductTypeAndANameStaysText) {
  outputs_[kInfo] = Info();
  const PhoneFacts facts = ReadPhoneFacts(kUdid, run_);
  EXPECT_EQ(facts.access, PhoneAccess::kOpen);
  EXPECT_EQ(facts.name, "Zoë’s <b> &\nProductType: iPad1,1");
  EXPECT_EQ(facts.system_version, "26.1");
  EXPECT_EQ(PhoneClass(facts.product_type), "iphone/iphone14-2");
  EXPECT_EQ(PhoneClass("iPad13,4"), "iphone/ipad13-4");
  EXPECT_EQ(PhoneClass("AppleTV6,2"), "");
}

TEST_F(PhoneReadersTest, LockedAndUntrustingPhonesAreStillNamed) {
  outputs_["ideviceinfo -u UDID -s -x"] = Info();
  const std::string refused = "ERROR: Could not connect to lockdownd: ";
  for (const auto& [output, advice] :
       {std::pair(Info("<key>PasswordProtected</key><true/>"), "is locked"),
        std::pair(Printed(refused + "Password protected (-17)", 255), "is locked"),
        std::pair(Printed(refused + "User denied pairing (-18)", 255), "tap Trust"),
        std::pair(Printed(refused + "Pairing dialog response pending (-19)", 255), "tap Trust")}) {
    outputs_[kInfo] = output;
    const PhoneFacts facts = ReadPhoneFacts(kUdid, run_);
    EXPECT_THAT(facts.advice, HasSubstr(advice));
    EXPECT_EQ(facts.product_type, "iPhone14,2");
  }
  outputs_[kInfo] = Printed(fmt::format("ERROR: Device {} not found!\n", kUdid), 255);
  EXPECT_EQ(ReadPhoneFacts(kUdid, run_).access, PhoneAccess::kUnplugged);
}

TEST_F(PhoneReadersTest, ReadsChargeAndLevel) {
  outputs_[kCharge] = Printed(kChargeSample);
  EXPECT_EQ(State().charging().value(), "yes");
  EXPECT_EQ(State().battery_percent().value(), 53);
  outputs_[kCharge] = Printed("BatteryCurrentCapacity: 530\nExternalConnected: false\n");
  EXPECT_EQ(State().charging().value(), "no");
  EXPECT_FALSE(State().battery_percent().has_value());
}

TEST_F(PhoneReadersTest, WarmBatteryIsHotAndACoolOneIsNotNominal) {
  EXPECT_EQ(StateWithBatteryAt("3500").temperature_c().value(), 35);
  EXPECT_EQ(StateWithBatteryAt("3500").thermal().value(), "unknown");
  EXPECT_EQ(StateWithBatteryAt("3501").thermal().value(), "serious");
  EXPECT_EQ(StateWithBatteryAt("4150").thermal().source(), "battery at 41.5 C, limit 35 C");
  for (const char* nonsense : {"0", "65535", "hot"}) {
    EXPECT_FALSE(StateWithBatteryAt(nonsense).temperature_c().has_value()) << nonsense;
  }
}

TEST_F(PhoneReadersTest, FindsTheTemperatureWhereRecentSystemsKeepIt) {
  outputs_[kBattery] = PrintedPlist("<key>IORegistry</key><dict/>");
  outputs_[std::string(kBattery) + "Pack"] = PrintedPlist(
      "<key>IORegistry</key><dict>" + TemperatureIn("BatteryData", "2989") + "</dict>");
  EXPECT_EQ(State().temperature_c().value(), 29.89);
}

TEST_F(PhoneReadersTest, NotificationsCountOnlyWhereIosTellsThemAndTheyAreSet) {
  outputs_[kThermal] = Printed("40\n");
  outputs_[kLowPower] = Printed("{\"com.apple.system.lowpowermode\": 1}\n");
  EXPECT_EQ(State("27.1").thermal().value(), "unknown");
  EXPECT_EQ(State("27.2.1").thermal().value(), "critical");
  EXPECT_EQ(State("28.0").low_power().value(), "yes");
  outputs_[kThermal] = outputs_[kLowPower] = Printed("0\n");
  EXPECT_EQ(State("27.2").thermal().value(), "unknown");
  EXPECT_EQ(State("27.2").low_power().value(), "unknown");
}

TEST_F(PhoneReadersTest, MissingEmptyGarbledAndHungToolsGiveUnknown) {
  for (const ToolResult& result :
       {otherwise_, Printed(""), Printed("ExternalConnected: maybe\n<plist><dict><key></plist>"),
        Printed(Info().output.substr(0, 300)), ToolResult{.output = kChargeSample},
        Printed(fmt::format("No device found with udid {}.", kUdid), 255)}) {
    otherwise_ = result;
    const v1::HardwareState state = State("27.2");
    EXPECT_EQ(state.charging().value(), "unknown");
    EXPECT_EQ(state.low_power().value(), "unknown");
    EXPECT_EQ(state.thermal().value(), "unknown");
    EXPECT_FALSE(state.temperature_c().has_value() || state.battery_percent().has_value());
    EXPECT_THAT(state.DebugString(), Not(HasSubstr(kUdid)));
    const PhoneFacts facts = ReadPhoneFacts(kUdid, run_);
    EXPECT_EQ(facts.access, PhoneAccess::kSilent);
    EXPECT_EQ(facts.product_type, "");
  }
}

TEST(ToolsTest, NeitherAHangNorAChildThatHoldsThePipeHoldsUpTheAgent) {
  const Tools tools = {.supervisor = AgentProgram(), .environment = {{"PATH", "/usr/bin:/bin"}}};
  constexpr std::chrono::hours kLong{1};
  const ToolResult left_child = tools.Run({"sh", "-c", "sleep 1000 & echo done; exit 3"}, kLong);
  EXPECT_EQ(left_child.Describe(), "exited with code 3: done");
  EXPECT_EQ(tools.Run({"sleep", "1000"}, std::chrono::milliseconds(50)).exit, std::nullopt);
  EXPECT_EQ(tools.Run({"no-such-tool"}, kLong).Describe(),
            "exited with code 127: no-such-tool is not installed");
  EXPECT_LE(tools.Run({"seq", "500000"}, kLong).output.size(), 1 << 20);

  std::stop_source stop;
  stop.request_stop();
  EXPECT_FALSE(tools.Run({"sleep", "1000"}, kLong, stop.get_token()).succeeded());
}

}  // namespace
}  // namespace paddock::agent
