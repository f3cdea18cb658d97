#include <gmock/gmock.h>

#include "agent/devices/class_key.h"
#include "agent/devices/linux/cpu.h"
#include "agent/devices/linux/readers.h"
#include "tests/agent/sample_computer.h"

namespace paddock::agent {
namespace {

using testing::HasSubstr;

using HardwareTest = SampleComputer;

TEST_F(HardwareTest, KeyIgnoresHostNameConsoleAdaptersAndPlaceholders) {
  Put("proc/sys/kernel/hostname", "rack-7");
  Put("sys/class/dmi/id/sys_vendor", "ASUS");
  Put("sys/class/dmi/id/product_name", "System Product Name");
  PutDisplay("0000:03:00.0", "0x1a03", "0x2000");

  EXPECT_EQ(Key(), "linux/amd-ryzen-9-7950x-2t/no-gpu/32gb");
  EXPECT_EQ(DescribeLinux(root_.path()).name(), "rack-7");
}

TEST_F(HardwareTest, KeyNamesALaptop) {
  Put("sys/class/dmi/id/sys_vendor", "LENOVO");
  Put("sys/class/dmi/id/product_name", "20XW004AUS");
  Put("sys/class/dmi/id/product_version", "ThinkPad X1 Carbon Gen 9");
  PutDisplay("0000:00:02.0", "0x8086", "0x9a49");

  EXPECT_EQ(Key(), "linux/lenovo-thinkpad-x1-carbon-gen-9/amd-ryzen-9-7950x-2t/intel-9a49/32gb");
}

TEST_F(HardwareTest, GpusThatShareAnIdOrANameGetDifferentKeys) {
  PutDisplay("0000:01:00.0", "0x1002", "0x744c", "0xc8");
  PutDisplay("0000:02:00.0", "0x1002", "0x744c", "0xcc");
  PutDisplay("0000:03:00.0", "0x10de", "0x2504");
  PutDisplay("0000:04:00.0", "0x10de", "0x2544");
  for (const auto& [address, key] :
       {std::pair{"01:00.0", "/amd-744c-c8/"}, {"02:00.0", "/amd-744c-cc/"}}) {
    setenv("PADDOCK_GPU", address, 1);
    EXPECT_THAT(Key(), HasSubstr(key));
  }

  Put("proc/driver/nvidia/gpus/0000:03:00.0/information", "Model: \t\t GeForce RTX 3060");
  Put("proc/driver/nvidia/gpus/0000:04:00.0/information", "Model: \t\t NVIDIA GeForce RTX 3060");
  for (const auto& [address, key] : {std::pair{"03:00.0", "/nvidia-geforce-rtx-3060-2504/"},
                                     {"04:00.0", "/nvidia-geforce-rtx-3060-2544/"}}) {
    setenv("PADDOCK_GPU", address, 1);
    EXPECT_THAT(Key(), HasSubstr(key));
  }
}

TEST_F(HardwareTest, ContainerHasOnlyTheGpusThatItsDriverLists) {
  Put("proc/driver/nvidia/gpus/0000:19:00.0/information", "Model: \t\t NVIDIA H200\nIRQ: 18");
  EXPECT_THAT(Key(), HasSubstr("/nvidia-h200/"));

  PutDisplay("0000:19:00.0", "0x10de", "0x2335");
  PutDisplay("0000:3b:00.0", "0x10de", "0x2335");
  EXPECT_THAT(Key(), HasSubstr("/nvidia-h200-2335/"));

  Put("proc/driver/nvidia/gpus/0000:3b:00.0/information", "Model: \t\t NVIDIA H200");
  EXPECT_THAT(Key(), HasSubstr("/nvidia-h200-2335/"));
}

TEST(ChipNameTest, KeepsWhatTellsChipsApart) {
  EXPECT_EQ(ChipName("model name : 11th Gen Intel(R) Core(TM) i7-1165G7 @ 2.80GHz"),
            "Intel Core i7-1165G7");
  EXPECT_EQ(ChipName("model name : AMD Ryzen 7 7840U w/ Radeon  780M Graphics"),
            "AMD Ryzen 7 7840U");
  EXPECT_EQ(ChipName("model name : Intel(R) Xeon(R) CPU E5-2680 v4 @ 2.40GHz"),
            "Intel Xeon E5-2680 v4");
  EXPECT_EQ(ChipName("cpu family : 26\nmodel : 2\nmodel name : AMD EPYC"), "AMD EPYC f26m2");
  EXPECT_EQ(ChipName("cpu family : 6\nmodel : 85\nmodel name : Intel(R) Xeon(R) CPU @ 2.20GHz"),
            "Intel Xeon @ 2.20GHz f6m85");
  EXPECT_EQ(
      ChipName("CPU implementer : 0x41\nCPU part : 0xd0b\nCPU part : 0xd05\nCPU part : 0xd05"),
      "Arm 41 d05 d0b");
}

TEST(SoldMemoryTest, RoundsUp) {
  const std::map<std::uint64_t, std::uint32_t> sold_by_usable_mib = {
      {1900, 2},   {2900, 3},   {7600, 8},   {11600, 12}, {13700, 16},  {16384, 16},
      {19700, 20}, {24100, 24}, {27800, 32}, {94000, 96}, {257000, 256}};
  for (const auto& [usable_mib, sold] : sold_by_usable_mib) {
    EXPECT_EQ(SoldMemoryGib(usable_mib << 20), sold) << usable_mib;
  }
}

TEST_F(HardwareTest, WhatIsMissingOrGarbledIsUnknown) {
  Put("sys/class/power_supply/AC/type", "Mains");
  Put("sys/class/power_supply/AC/online", "maybe");
  Put("sys/firmware/acpi/platform_profile", "\xff\xfe");
  PutZone(0, "hot", "90000");
  Put("sys/class/thermal/thermal_zone1/temp", "40000");

  EXPECT_EQ(State().charging().value(), "unknown");
  EXPECT_EQ(State().low_power().value(), "unknown");
  EXPECT_EQ(State().thermal().value(), "unknown");
}

TEST_F(HardwareTest, ChargingFollowsTheComputersOwnSupplies) {
  Put("sys/class/power_supply/mouse/type", "Battery");
  Put("sys/class/power_supply/mouse/scope", "Device");
  Put("sys/class/power_supply/mouse/status", "Charging");
  EXPECT_EQ(State().charging().value(), "unknown");

  Put("sys/class/power_supply/BAT0/type", "Battery");
  Put("sys/class/power_supply/BAT0/status", "Discharging");
  EXPECT_EQ(State().charging().value(), "no");

  Put("sys/class/power_supply/AC/type", "Mains");
  Put("sys/class/power_supply/AC/online", "1");
  EXPECT_EQ(State().charging().value(), "yes");
  EXPECT_EQ(State().charging().source(), "/sys/class/power_supply/AC/online: 1");
}

TEST_F(HardwareTest, LowPowerFollowsThePlatformProfile) {
  Put("sys/firmware/acpi/platform_profile", "quiet");
  EXPECT_EQ(State().low_power().value(), "yes");
  Put("sys/firmware/acpi/platform_profile", "balanced");
  EXPECT_EQ(State().low_power().value(), "no");
}

TEST_F(HardwareTest, LowPowerAlsoFollowsTheCpusEnergyPreference) {
  const std::string file = "sys/devices/system/cpu/cpufreq/policy0/energy_performance_preference";
  for (const auto& [preference, low_power] : {std::pair{"balance_power", "no"},
                                              {"default", "unknown"},
                                              {"", "unknown"},
                                              {"power", "yes"}}) {
    Put(file, preference);
    EXPECT_EQ(State().low_power().value(), low_power) << preference;
  }
  Put("sys/firmware/acpi/platform_profile", "balanced");
  EXPECT_EQ(State().low_power().value(), "yes");
}

TEST_F(HardwareTest, BatteryAndCpuTemperatureAreReadOrAbsent) {
  Put("sys/class/power_supply/BAT0/type", "Battery");
  Put("sys/class/hwmon/hwmon2/name", "coretemp");
  for (const char* garbled : {"", "-5", "999999", "many"}) {
    Put("sys/class/power_supply/BAT0/capacity", garbled);
    Put("sys/class/hwmon/hwmon2/temp1_input", garbled);
    EXPECT_FALSE(State().battery_percent().has_value()) << garbled;
    EXPECT_FALSE(State().temperature_c().has_value()) << garbled;
  }
  Put("sys/class/power_supply/BAT0/capacity", "64");
  Put("sys/class/hwmon/hwmon2/temp1_input", "47500");
  EXPECT_EQ(State().battery_percent().value(), 64);
  EXPECT_EQ(State().temperature_c().value(), 47.5);
}

TEST_F(HardwareTest, ThermalIsTheWorstZoneAgainstItsTripPoints) {
  PutZone(0, "45000", "-274000");
  EXPECT_EQ(State().thermal().value(), "nominal");
  PutZone(1, "85000", "90000");
  EXPECT_EQ(State().thermal().value(), "fair");
  PutZone(1, "91500", "90000");
  EXPECT_EQ(State().thermal().value(), "serious");
  EXPECT_THAT(State().thermal().source(), HasSubstr("91.5 C, limit 90.0 C"));
  PutZone(0, "105000", "0");
  EXPECT_EQ(State().thermal().value(), "critical");
}

TEST_F(HardwareTest, EnergyAddsEachPackageOnceAcrossAWrap) {
  const auto put_all = [&](const std::string& first, const std::string& second) {
    PutRapl("intel-rapl:0", "package-0", first);
    PutRapl("intel-rapl:0:0", "core", first);
    PutRapl("intel-rapl-mmio:0", "package-0", first);
    PutRapl("intel-rapl:1", "package-1", second);
    PutRapl("intel-rapl:2", "psys", second);
  };
  put_all("1000000", "261999000000");
  const auto counter = FindEnergyCounters(root_.path()).at(0);
  counter->Start();
  put_all("5000000", "2000000");
  EXPECT_DOUBLE_EQ(counter->JoulesSinceStart().value_or(0), 7);
  EXPECT_THAT(counter->source(), HasSubstr("2 CPU packages"));
}

TEST_F(HardwareTest, EnergyIsAbsentWhereTheCounterIsUnreadableStuckOrAmbiguous) {
  PutRapl("intel-rapl:0", "package-0", "");
  EXPECT_TRUE(FindEnergyCounters(root_.path()).empty());

  PutRapl("intel-rapl:0", "package-0", "1");
  const auto counter = FindEnergyCounters(root_.path()).at(0);
  counter->Start();
  EXPECT_EQ(counter->JoulesSinceStart(), std::nullopt);
  PutRapl("intel-rapl:0", "package-0", "");
  EXPECT_EQ(counter->JoulesSinceStart(), std::nullopt);
  PutRapl("intel-rapl:0", "package-0", "2", /*range=*/"3");
  EXPECT_EQ(counter->JoulesSinceStart(), std::nullopt);
}

TEST_F(HardwareTest, PackageEnergyIsNotThatOfADiscreteGpu) {
  PutRapl("intel-rapl:0", "package-0", "1");
  PutDisplay("0000:00:02.0", "0x8086", "0x9a49");
  EXPECT_TRUE(FindEnergyCounters(root_.path()).at(0)->Covers(v1::BACKEND_WEBGPU));

  PutDisplay("0000:03:00.0", "0x8086", "0x56a0");
  const auto counter = FindEnergyCounters(root_.path()).at(0);
  EXPECT_FALSE(counter->Covers(v1::BACKEND_WEBGPU));
  EXPECT_TRUE(counter->Covers(v1::BACKEND_CPU));
}

TEST_F(HardwareTest, CountsOomKills) {
  Put("proc/vmstat", "pgfault 9000\noom_kill 3\nnuma_hit 12");
  EXPECT_EQ(CountOomKills(root_.path()), 3);
}

}  // namespace
}  // namespace paddock::agent
