#include <gmock/gmock.h>

#include <atomic>
#include <cstdlib>
#include <future>

#include "agent/devices/linux/measured_gpu.h"
#include "tests/agent/sample_computer.h"
#include "tests/support/fixtures.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;
using std::chrono::milliseconds;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::Pair;

constexpr const char* kIntegrated = "0000:00:02.0";
constexpr const char* kFirst = "0000:01:00.0";
constexpr const char* kSecond = "0000:02:00.0";

v1::GpuAdapter Adapter(const std::string& vendor, const std::string& device = "") {
  v1::GpuAdapter adapter;
  adapter.set_vendor(vendor);
  adapter.set_device(device);
  return adapter;
}

class GpuTest : public SampleComputer {
 protected:
  GpuTest() {
    fs::create_directories(library_.parent_path());
    fs::copy_file(InBuild("tests/libstand_in_nvml.so"), library_);
    setenv("PADDOCK_NVML", library_.c_str(), 1);
  }

  void PutGpu(const std::string& address, const std::string& vendor, const std::string& device,
              const std::string& driver, const std::string& revision = "0xa1") {
    PutDisplay(address, vendor, device, revision);
    fs::create_symlink("../drivers/" + driver,
                       root_.path() / "sys/bus/pci/devices" / address / "driver");
  }

  void PutNvidia(const std::string& address, const std::string& device = "0x2684", int minor = 0) {
    PutGpu(address, "0x10de", device, "nvidia");
    Put("proc/driver/nvidia/gpus/" + address + "/information",
        "Model: \t\t NVIDIA GeForce\nGPU UUID: \t GPU-5ec2e7\nDevice Minor: \t " +
            std::to_string(minor));
    PutNvml({{"temperature0", "41"},
             {"threshold0", "98"},
             {"threshold1", "95"},
             {"threshold3", "88"},
             {"milliwatts", "21500"},
             {"millijoules", "5000000000"},
             {"reasons", "1"},
             {"compute", ""},
             {"graphics", ""}},
            address);
  }

  void PutNvml(const RawReadings& answers, const std::string& address = kFirst) {
    for (const auto& [name, text] : answers) Put(fs::path("nvml") / address / name, text);
  }

  void PutHwmon(const std::string& address, const RawReadings& files,
                const std::string& folder = "hwmon3") {
    for (const auto& [name, text] : files) {
      Put(fs::path("sys/bus/pci/devices") / address / "hwmon" / folder / name, text);
    }
  }

  void PutSelectionLayer() {
    Put("usr/share/vulkan/implicit_layer.d/VkLayer_MESA_device_select.json", "{}");
  }

  GpuPin Pin() { return PinGpu(root_.path()); }

  // The energy of a run that takes `span`, during which `work` moves the counter.
  std::optional<double> Meter(milliseconds span, const std::function<void()>& work) {
    Clock::time_point now = Clock::now();
    const auto counter = GpuEnergyCounter(MeasuredGpu::Of(root_.path()), [&] { return now; });
    counter->Start();
    work();
    now += span;
    return counter->JoulesSinceStart();
  }

  fs::path library_ = root_.path() / "nvml/libnvidia-ml.so.1";
};

TEST_F(GpuTest, LaptopMeasuresItsCardUnlessToldOtherwise) {
  PutGpu(kIntegrated, "0x8086", "0x9a49", "i915");
  PutNvidia(kFirst);
  EXPECT_THAT(Key(), HasSubstr("/nvidia-geforce-2684/"));
  EXPECT_THAT(Pin().environment, Contains(Pair("DRI_PRIME", "pci-0000_01_00_0")));
  EXPECT_THAT(Pin().environment.at("VK_LOADER_DRIVERS_SELECT"), Not(HasSubstr("intel")));
  EXPECT_EQ(State().temperature_c().value(), 41);

  for (const char* setting : {"Intel", "00:02.0", "00000000:00:02.0"}) {
    setenv("PADDOCK_GPU", setting, 1);
    EXPECT_THAT(Key(), HasSubstr("/intel-9a49/"));
    EXPECT_THAT(Pin().environment.at("VK_LOADER_DEVICE_ID_FILTER"), HasSubstr("0x9a49,"));
    EXPECT_FALSE(State().temperature_c().has_value());
  }
  setenv("PADDOCK_GPU", "amd", 1);
  EXPECT_THAT([&] { Key(); },
              testing::ThrowsMessage<Error>(HasSubstr("Intel 9a49 at 0000:00:02.0")));
}

TEST_F(GpuTest, AmdsCardGoesBeforeItsApuAndOneKeptForAVirtualMachineIsLeftOut) {
  PutGpu(kFirst, "0x10de", "0x2684", "vfio-pci");
  PutGpu(kSecond, "0x1002", "0x164e", "amdgpu");
  PutHwmon(kSecond, {{"in1_label", "vddnb"}});
  EXPECT_THAT(Key(), HasSubstr("/amd-164e-a1/"));
  EXPECT_THAT(Pin().environment, IsEmpty());

  PutGpu("0000:03:00.0", "0x1002", "0x744c", "amdgpu", "0xc8");
  EXPECT_THAT(Key(), HasSubstr("/amd-744c-c8/"));
}

TEST_F(GpuTest, ContainerMeasuresTheGpuThatItWasGiven) {
  PutGpu(kIntegrated, "0x8086", "0x9a49", "i915");
  Put("sys/bus/pci/devices/0000:00:02.0/drm/renderD128/dev", "226:128");
  PutNvidia(kFirst, "0x2684", 0);
  PutNvidia(kSecond, "0x2684", 1);
  PutNvml({{"temperature0", "55"}}, kSecond);
  Put("dev/nvidia1", "");

  EXPECT_THAT(Key(), HasSubstr("/nvidia-geforce-2684/"));
  EXPECT_EQ(State().temperature_c().value(), 55);
  EXPECT_THAT(Pin().environment, IsEmpty());
}

TEST_F(GpuTest, GpuWithNoDriverKeepsItsClassAndGetsAdvice) {
  PutDisplay(kFirst, "0x10de", "0x2684");
  EXPECT_THAT(Key(), HasSubstr("/nvidia-2684/"));
  EXPECT_THAT(DescribeLinux(root_.path()).advice(), ElementsAre(HasSubstr("no kernel driver")));
}

TEST_F(GpuTest, NvmlTellsTheMemoryAndWhatAContainerHides) {
  const auto vague = [&] { return DescribeLinux(root_.path()).hardware().vague(); };
  Put("dev/nvidiactl", "");
  EXPECT_THAT(Key(), HasSubstr("/nvidia/"));
  EXPECT_TRUE(vague());

  PutNvml({{"name", "NVIDIA GeForce RTX 5060 Ti"}, {"ids", std::to_string(0x2d0410de)}});
  EXPECT_TRUE(vague());
  for (const auto& [mib, key] : {std::pair{8151ULL, "/nvidia-geforce-rtx-5060-ti-2d04-8gb/"},
                                 {16311ULL, "/nvidia-geforce-rtx-5060-ti-2d04-16gb/"}}) {
    PutNvml({{"memory", std::to_string(mib << 20)}});
    EXPECT_THAT(Key(), HasSubstr(key));
    EXPECT_FALSE(vague());
  }
}

TEST_F(GpuTest, CardThatNamesItsMemoryKeepsItsClass) {
  PutNvidia(kFirst, "0x2330");
  Put("proc/driver/nvidia/gpus/0000:01:00.0/information", "Model: \t\t NVIDIA H100 80GB HBM3");
  for (const char* bytes : {"", "85520809984"}) {
    PutNvml({{"memory", bytes}});
    EXPECT_THAT(Key(), HasSubstr("/nvidia-h100-80gb-hbm3-2330/"));
    EXPECT_FALSE(DescribeLinux(root_.path()).hardware().vague());
  }
}

TEST_F(GpuTest, DriversStampChangesWithAnUpgrade) {
  Put("proc/driver/nvidia/version",
      "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  580.178.04  Release Build");
  Put("usr/share/vulkan/icd.d/radeon_icd.json", "{}");
  const GpuDriver before = ReadGpuDriver(root_.path());
  EXPECT_EQ(before.nvidia_version, "580.178.04");
  EXPECT_EQ(ReadGpuDriver(root_.path()).stamp, before.stamp);
  fs::last_write_time(root_.path() / "usr/share/vulkan/icd.d/radeon_icd.json",
                      fs::file_time_type::clock::now() + std::chrono::hours(1));
  EXPECT_NE(ReadGpuDriver(root_.path()).stamp, before.stamp);
}

TEST_F(GpuTest, TheJobsOwnProcessesAreNeverOthers) {
  PutNvidia(kFirst);
  PutAgent();
  PutProcess(101, kAgent);
  PutProcess(102, 101);
  PutProcess(103, 101);
  const auto others = [&](const std::string& graphics) {
    PutNvml({{"graphics", graphics}});
    return SampleGpu(root_.path()).other_gpu_processes().value();
  };
  EXPECT_EQ(others("102 103"), 0);
  EXPECT_EQ(others("70 102 103"), 1);

  // In a container, by the host's ids.
  EXPECT_EQ(others("5102"), 0);
  EXPECT_EQ(others("5102 5070"), 1);
  for (const char* holder : {"proc/100/fd", "proc/102/fd", "proc/103/fd"}) {
    fs::create_directories(root_.path() / holder);
    fs::create_symlink("/dev/nvidia0", root_.path() / holder / "9");
  }
  EXPECT_EQ(others("5102 5103"), 0);
  EXPECT_EQ(others("5102 5103 5070"), 1);
}

TEST_F(GpuTest, ASampleHasOnlyWhatCouldBeRead) {
  PutNvidia(kFirst);
  PutNvml({{"reasons", "4"}});
  EXPECT_EQ(SampleGpu(root_.path()).gpu_throttle().value(), "power_cap");
  EXPECT_TRUE(SampleGpu(root_.path()).other_gpu_processes().has_value());
  Put("nvml/no-driver", "");
  EXPECT_EQ(SampleGpu(root_.path()).ByteSizeLong(), 0);
}

TEST_F(GpuTest, AdapterOfAnotherGpuIsRefused) {
  PutGpu(kIntegrated, "0x8086", "0x9a49", "i915");
  PutNvidia(kFirst);
  const auto object = Pin().object_to_adapter;
  EXPECT_THAT(object(Adapter("intel")), HasSubstr("took another GPU (intel)"));
  EXPECT_THAT(object(Adapter("nvidia", "0x2204")), HasSubstr("took another GPU"));
  EXPECT_EQ(object(Adapter("nvidia", "0x2684")), "");
  EXPECT_EQ(object(Adapter("")), "");

  v1::GpuAdapter software = Adapter("google", "0xc0de");
  software.set_software(true);
  EXPECT_EQ(object(software), "");
}

TEST_F(GpuTest, TwoModelsOfOneVendorNeedTheAdaptersWordOrTheLayer) {
  PutGpu(kFirst, "0x1002", "0x744c", "amdgpu", "0xc8");
  PutGpu(kSecond, "0x1002", "0x73bf", "amdgpu");
  EXPECT_EQ(Pin().object_to_adapter(Adapter("amd", "0x744c")), "");
  EXPECT_THAT(Pin().object_to_adapter(Adapter("")), HasSubstr("may have taken AMD 73bf"));

  PutGpu("0000:03:00.0", "0x1002", "0x744c", "amdgpu", "0xcc");
  EXPECT_THAT(Pin().object_to_adapter(Adapter("amd", "0x744c")), HasSubstr("AMD 744c:cc"));
  PutSelectionLayer();
  EXPECT_EQ(Pin().object_to_adapter(Adapter("")), "");
}

TEST_F(GpuTest, OfTwoLikeCardsNoneIsReadUnlessBrowsersCanBeKeptToIt) {
  PutNvidia(kFirst);
  PutNvidia(kSecond);
  EXPECT_EQ(Pin().object_to_adapter(Adapter("nvidia", "0x2684")), "");
  EXPECT_FALSE(State().temperature_c().has_value());
  EXPECT_THAT(FindEnergyCounters(root_.path()), IsEmpty());
  EXPECT_THAT(DescribeLinux(root_.path()).advice(), ElementsAre(HasSubstr("mesa-vulkan-drivers")));

  PutSelectionLayer();
  EXPECT_TRUE(State().temperature_c().has_value());
  EXPECT_EQ(FindEnergyCounters(root_.path()).size(), 1);
}

TEST_F(GpuTest, NvmlGivesTheStateWithItsSources) {
  PutNvidia(kFirst);
  PutNvml({{"compute", "70 71"}, {"graphics", "71 900"}});
  const v1::HardwareState state = State();
  EXPECT_EQ(state.thermal().value(), "nominal");
  EXPECT_THAT(state.thermal().source(), HasSubstr("NVML: 41.0 C, limit 88.0 C"));
  EXPECT_EQ(state.gpu_power_w().value(), 21.5);
  EXPECT_EQ(state.gpu_power_w().source(), "nvmlDeviceGetPowerUsage: 21500");
  EXPECT_EQ(state.other_gpu_processes().value(), 3);
  EXPECT_EQ(state.gpu_throttle().value(), "none");
}

TEST_F(GpuTest, ThermalIsTheWorseOfGpuAndZones) {
  PutNvidia(kFirst);
  PutZone(0, "45000", "90000");
  for (const auto& [celsius, thermal] : {std::pair{"77", "nominal"},
                                         {"78", "fair"},
                                         {"88", "serious"},
                                         {"98", "critical"},
                                         {"", "unknown"}}) {
    PutNvml({{"temperature0", celsius}});
    EXPECT_EQ(State().thermal().value(), thermal) << celsius;
  }
  PutZone(0, "95000", "90000");
  EXPECT_EQ(State().thermal().value(), "serious");
  PutNvml({{"temperature0", "41"}});
  EXPECT_EQ(State().thermal().value(), "serious");
}

TEST_F(GpuTest, AnIdleGpuIsThrottledOnlyByItsHardware) {
  PutNvidia(kFirst);
  for (const auto& [bits, throttle, thermal] : {std::tuple{0x25, "none", "nominal"},
                                                {0x4, "power_cap", "nominal"},
                                                {0x24, "power_cap,sw_thermal", "serious"},
                                                {0x49, "hw_slowdown,hw_thermal", "serious"}}) {
    PutNvml({{"reasons", std::to_string(bits)}});
    EXPECT_EQ(State().gpu_throttle().value(), throttle);
    EXPECT_EQ(State().thermal().value(), thermal);
  }
}

void ExpectUnknown(const v1::HardwareState& state, const std::string& why) {
  EXPECT_EQ(state.thermal().value(), "unknown");
  EXPECT_EQ(state.gpu_throttle().value(), "unknown");
  EXPECT_FALSE(state.temperature_c().has_value());
  EXPECT_FALSE(state.gpu_power_w().has_value());
  EXPECT_FALSE(state.other_gpu_processes().has_value());
  EXPECT_THAT(state.thermal().source(), HasSubstr(why));
}

TEST_F(GpuTest, NvmlThatIsGarbledMissingOrRefusesGivesUnknown) {
  PutNvidia(kFirst);
  PutNvml({{"temperature0", "4294967295"}, {"milliwatts", "4294967295"}, {"reasons", ""}});
  fs::remove(root_.path() / "nvml" / kFirst / "graphics");
  ExpectUnknown(State(), "4294967295");

  fs::remove_all(root_.path() / "nvml" / kFirst);
  ExpectUnknown(State(), "no GPU 0000:01:00.0");
  Put("nvml/no-driver", "");
  ExpectUnknown(State(), "Driver Not Loaded");

  Put("empty.so", "");
  for (const auto& [library, why] :
       {std::pair<std::string, std::string>{root_.path() / "empty.so", "can't load"},
        {root_.path() / "missing.so", "can't load"},
        {"libm.so.6", "nvmlInit_v2: error 13"},
        {"", "PADDOCK_NVML is empty"}}) {
    setenv("PADDOCK_NVML", library.c_str(), 1);
    ExpectUnknown(State(), why);
    EXPECT_THAT(InspectLinux(root_.path()).advice, ElementsAre(HasSubstr(why)));
  }
}

TEST_F(GpuTest, DriverThatHangsIsAskedOnceAndAgainWhenItIsBack) {
  struct Hanging final : GpuSensors {
    GpuReading Read() override {
      ++calls;
      released.wait();
      return UnknownGpu("back");
    }
    std::optional<double> ReadJoules() override { return ++calls; }
    std::string energy_source() const override { return "counter"; }

    std::promise<void> release;
    std::shared_future<void> released = release.get_future();
    std::atomic<int> calls = 0;
  };
  const auto sensors = std::make_shared<Hanging>();
  MeasuredGpu gpu({.measured = Gpu()}, sensors, milliseconds(20));
  ExpectUnknown(gpu.Read().state, "has not answered");
  ExpectUnknown(gpu.Read().state, "has not answered");
  EXPECT_EQ(gpu.ReadJoules(), std::nullopt);
  EXPECT_LE(sensors->calls, 1);

  sensors->release.set_value();
  while (gpu.Read().state.thermal().source() != "back") std::this_thread::yield();
}

TEST_F(GpuTest, EnergyIsGivenForWebGpuRunsThatOutlastTheCountersSteps) {
  PutNvidia(kFirst);
  const auto counter = FindEnergyCounters(root_.path()).at(0);
  EXPECT_TRUE(counter->Covers(v1::BACKEND_WEBGPU));
  EXPECT_FALSE(counter->Covers(v1::BACKEND_CPU));

  const auto meter = [&](int span_ms, const std::string& millijoules) {
    PutNvml({{"millijoules", "5000000000"}});
    return Meter(milliseconds(span_ms), [&] { PutNvml({{"millijoules", millijoules}}); });
  };
  EXPECT_EQ(meter(1100, "5000250000"), 250);
  EXPECT_EQ(meter(900, "5000250000"), std::nullopt);
  for (const char* stuck_reset_or_garbled : {"5000000000", "12", "", "18446744073709551615"}) {
    EXPECT_EQ(meter(3000, stuck_reset_or_garbled), std::nullopt) << stuck_reset_or_garbled;
  }
}

TEST_F(GpuTest, EnergyIsWithheldWhereAReadingCameTooLate) {
  PutNvidia(kFirst);
  // The clock is read at each end of a run, and before and after each reading.
  std::vector<int> times_ms = {0,    0,    5,    3000, 3000, 3400, 3400,
                               6400, 6400, 6405, 6405, 9400, 9400, 9405};
  const Clock::time_point start = Clock::now();
  const auto counter = GpuEnergyCounter(MeasuredGpu::Of(root_.path()), [&, next = 0]() mutable {
    return start + milliseconds(times_ms.at(next++));
  });
  std::vector<std::optional<double>> runs;
  for (const char* millijoules : {"5000100000", "5000200000", "5000300000"}) {
    counter->Start();
    PutNvml({{"millijoules", millijoules}});
    runs.push_back(counter->JoulesSinceStart());
  }
  EXPECT_THAT(runs, ElementsAre(std::nullopt, std::nullopt, 100));
}

TEST_F(GpuTest, RunsThatAreTooShortForEnergyCostNoReadings) {
  PutNvidia(kFirst);
  Clock::time_point now = Clock::now();
  const auto counter = GpuEnergyCounter(MeasuredGpu::Of(root_.path()), [&] { return now; });
  const auto run = [&](int gap_ms, int span_ms, const std::string& millijoules) {
    now += milliseconds(gap_ms);
    counter->Start();
    now += milliseconds(span_ms);
    PutNvml({{"millijoules", millijoules}});
    return counter->JoulesSinceStart();
  };
  EXPECT_EQ(run(0, 500, "5000100000"), std::nullopt);
  EXPECT_EQ(run(1, 2000, "5000200000"), std::nullopt);
  // What the counter does between two runs shows whether it was read again.
  PutNvml({{"millijoules", "5000210000"}});
  EXPECT_EQ(run(1, 2000, "5000300000"), 100);
  PutNvml({{"millijoules", "5000310000"}});
  EXPECT_EQ(run(50, 2000, "5000400000"), 90);
}

TEST_F(GpuTest, AmdIsReadThroughHwmonAndItsHotSpotCounts) {
  PutGpu(kFirst, "0x1002", "0x744c", "amdgpu");
  PutHwmon(kFirst, {{"name", "amdgpu"},
                    {"temp1_input", "62000"},
                    {"temp1_crit", "100000"},
                    {"temp1_emergency", "105000"},
                    {"temp2_input", "111000"},
                    {"temp2_crit", "110000"},
                    {"temp2_emergency", "115000"},
                    {"power1_average", "87000000"}});
  EXPECT_EQ(State().temperature_c().value(), 62);
  EXPECT_EQ(State().gpu_power_w().value(), 87);
  EXPECT_EQ(State().thermal().value(), "serious");
  EXPECT_THAT(State().thermal().source(), HasSubstr("hwmon3/temp2_input: 111.0 C, limit 110.0 C"));
  EXPECT_THAT(FindEnergyCounters(root_.path()), IsEmpty());

  Put("sys/class/hwmon/hwmon0/name", "k10temp");
  Put("sys/class/hwmon/hwmon0/temp1_input", "50000");
  PutHwmon(kFirst, {{"temp1_input", ""}, {"temp2_input", "511000"}, {"power1_average", "\xff"}});
  ExpectUnknown(State(), "no temperature");
}

TEST_F(GpuTest, IntelsCardHasACounterOfItsOwnAndItsIntegratedGpuHasThePackages) {
  PutRapl("intel-rapl:0", "package-0", "1");
  PutGpu(kIntegrated, "0x8086", "0x9a49", "i915");
  PutGpu(kFirst, "0x8086", "0x56a0", "i915");
  PutHwmon(kFirst, {{"name", "i915_gt0"}, {"energy1_input", "7"}}, "hwmon2");
  PutHwmon(kFirst, {{"name", "i915"}, {"energy1_input", "1000000"}});
  const auto use_90_joules = [&] { PutHwmon(kFirst, {{"energy1_input", "91000000"}}); };
  EXPECT_EQ(Meter(milliseconds(3000), use_90_joules), 90);
  EXPECT_FALSE(FindEnergyCounters(root_.path()).at(0)->Covers(v1::BACKEND_WEBGPU));

  setenv("PADDOCK_GPU", "9a49", 1);
  ASSERT_EQ(FindEnergyCounters(root_.path()).size(), 1);
  EXPECT_TRUE(FindEnergyCounters(root_.path()).at(0)->Covers(v1::BACKEND_WEBGPU));
}

TEST_F(GpuTest, FixForAMissingAdapterWithNoGpuIsTheCpu) {
  EXPECT_THAT(InspectLinux(root_.path()).adapter_fix, HasSubstr("there is no GPU"));
}

TEST_F(GpuTest, FixForAMissingAdapterNamesNvidiasPackage) {
  PutNvidia(kFirst);
  EXPECT_THAT(InspectLinux(root_.path()).adapter_fix, HasSubstr("nvidia-vulkan-icd"));
}

TEST_F(GpuTest, FixForAMissingAdapterNamesMesasPackage) {
  PutDisplay(kFirst, "0x1002", "0x744c");
  EXPECT_THAT(InspectLinux(root_.path()).adapter_fix, HasSubstr("mesa-vulkan-drivers"));
}

TEST_F(GpuTest, RawReadingsHoldNoSerialNumber) {
  PutNvidia(kFirst);
  Put("sys/class/dmi/id/product_name", "Blade 15");
  Put("sys/class/dmi/id/product_serial", "5ec2e7");
  Put("sys/class/power_supply/BAT0/serial_number", "5ec2e7");
  Put("sys/class/power_supply/hid-5ec2e7-battery/scope", "Device");
  Put("sys/class/power_supply/hid-5ec2e7-battery/type", "Battery");
  const RawReadings raw = InspectLinux(root_.path()).raw;
  EXPECT_THAT(raw, Contains(Pair("/sys/class/dmi/id/product_name", "Blade 15")));
  EXPECT_THAT(raw, Contains(Pair("nvmlDeviceGetTemperatureThreshold(3)", "88")));
  EXPECT_THAT(testing::PrintToString(raw), Not(HasSubstr("5ec2e7")));
}

TEST_F(GpuTest, HavingNoneIsClaimedOnlyWhereItIsCertain) {
  const auto claimed = [&] { return DescribeLinux(root_.path()).no_gpu(); };
  Put("dev/null", "");
  EXPECT_FALSE(claimed()) << "the bus is hidden";
  PutDisplay("0000:00:01.0", "0x1234", "0x1111");
  Put("dev/dri/card0", "");
  EXPECT_TRUE(claimed()) << "there is only a console";

  for (const char* sign :
       {"dev/dri/renderD128", "dev/dxg", "dev/nvidia3", "dev/mali0", "sys/firmware/devicetree"}) {
    Put(sign, "");
    EXPECT_FALSE(claimed()) << sign;
    fs::remove(root_.path() / sign);
  }
  PutDisplay(kFirst, "0x10de", "0x2684");
  EXPECT_FALSE(claimed()) << "its driver may yet load";
}

}  // namespace
}  // namespace paddock::agent
