// Hardware that differs never shares a class, and a device keeps its own.
#include <gmock/gmock.h>

#include <thread>

#include "agent/devices/kept_class.h"
#include "agent/devices/linux/cpu.h"
#include "proto/base/files.h"
#include "tests/agent/sample_computer.h"
#include "tests/support/fixtures.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::MatchesRegex;

class ClassTest : public SampleComputer {
 protected:
  // As an agent does with this data folder.
  v1::DeviceDescription Start(const std::string& agent = "a") {
    const fs::path folder = root_.path() / agent;
    fs::create_directories(folder);
    v1::DeviceDescription device = DescribeLinux(root_.path());
    SettleClass(ReadKeptClass(folder), device);
    KeepClass(folder, device);
    return device;
  }

  void PutRadeon(const std::string& bytes) {
    PutDisplay(kCard, "0x1002", "0x67df", "0xe7");
    Put(bus_ / kCard / "mem_info_vram_total", bytes);
    fs::remove(bus_ / kCard / "driver");
    fs::create_symlink("../drivers/amdgpu", bus_ / kCard / "driver");
  }

  static constexpr const char* kCard = "0000:01:00.0";
  fs::path bus_ = root_.path() / "sys/bus/pci/devices";
};

TEST_F(ClassTest, AMadeUpProcessorIsAClassOfItsOwnForGood) {
  Put("proc/sys/kernel/hostname", "rack-7");
  Put("proc/cpuinfo", ReadFile(Fixture("cpuinfo/cpuinfo-amd")));
  const std::string amd = Key();
  Put("proc/cpuinfo", ReadFile(Fixture("cpuinfo/cpuinfo-intel")));
  EXPECT_THAT(amd, HasSubstr("-on-amd-2t/"));

  const v1::DeviceDescription intel = Start();
  EXPECT_TRUE(intel.hardware().vague());
  EXPECT_THAT(intel.device_class(),
              MatchesRegex("linux/qemu-virtual-version-2-5plus-f15m107-on-intel-2t/no-gpu/32gb/"
                           "only-[0-9a-f]{8}"));
  EXPECT_EQ(Start().device_class(), intel.device_class());
  EXPECT_THAT(Start().advice(), IsEmpty());
  EXPECT_NE(Start("b").device_class(), intel.device_class());
}

TEST(MadeUpChipTest, IsAHypervisorsModelAndNoRealOne) {
  for (const char* name :
       {"Common KVM processor", "Intel Xeon Processor (Cascadelake)", "AMD EPYC-Rome Processor",
        "Intel Core Processor (Broadwell, IBRS)", "AMD EPYC Processor", "VirtualApple @ 2.50GHz",
        "Intel Xeon E312xx (Sandy Bridge)", "AMD Opteron 63xx class CPU"}) {
    EXPECT_TRUE(IsMadeUpChip(std::string("model name : ") + name)) << name;
  }
  for (const char* name :
       {"AMD EPYC", "AMD EPYC 7R32 48-Core Processor", "Intel(R) Xeon(R) Processor",
        "Intel(R) Core(TM) Ultra 7 155H", "Intel (R) Xeon (R) CPU Max 9480"}) {
    EXPECT_FALSE(IsMadeUpChip(std::string("model name : ") + name)) << name;
  }
  EXPECT_TRUE(IsMadeUpChip("CPU implementer : 0x61\nCPU part : 0x000"));
  EXPECT_FALSE(IsMadeUpChip("CPU implementer : 0x41\nCPU part : 0xd0c"));
}

TEST_F(ClassTest, CardsOfOneIdAreToldApartByMemoryOrNotPooled) {
  PutRadeon("4294967296");
  EXPECT_EQ(Start("a").device_class(), "linux/amd-ryzen-9-7950x-2t/amd-67df-e7-4gb/32gb");
  PutRadeon("8573157376");
  EXPECT_EQ(Start("b").device_class(), "linux/amd-ryzen-9-7950x-2t/amd-67df-e7-8gb/32gb");
  EXPECT_EQ(Start("b").hardware().gpu_memory_gib(), 8);
  PutRadeon("");
  EXPECT_THAT(Start("c").device_class(), HasSubstr("/amd-67df-e7/32gb/only-"));
}

TEST_F(ClassTest, AGpuBehindWindowsIsNotPooled) {
  EXPECT_FALSE(Start().hardware().vague());
  Put("dev/dxg", "");
  EXPECT_THAT(Start().device_class(), HasSubstr("/only-"));
}

TEST_F(ClassTest, AProbeThatFailsKeepsTheClass) {
  Put("sys/class/dmi/id/product_name", "Blade 15");
  PutRadeon("8573157376");
  const v1::DeviceDescription whole = Start();
  for (const fs::path& file : {root_.path() / "proc/cpuinfo", root_.path() / "proc/meminfo",
                               root_.path() / "sys/class/dmi/id/product_name",
                               bus_ / kCard / "mem_info_vram_total", bus_ / kCard / "device"}) {
    fs::rename(file, root_.path() / "aside");
    const v1::DeviceDescription partial = Start();
    EXPECT_EQ(partial.device_class(), whole.device_class()) << file;
    EXPECT_EQ(partial.hardware().DebugString(), whole.hardware().DebugString()) << file;
    EXPECT_THAT(partial.advice(), testing::Contains(HasSubstr("keeps its last class")));
    fs::rename(root_.path() / "aside", file);
  }
  EXPECT_THAT(Start().advice(), IsEmpty());
}

TEST_F(ClassTest, NewHardwareChangesItEvenWhereAProbeFails) {
  PutRadeon("8573157376");
  Start();
  PutRadeon("4294967296");
  EXPECT_THAT(Start().device_class(), HasSubstr("-4gb/32gb"));
  PutRadeon("");
  Put("proc/meminfo", "MemTotal: 65000000 kB");
  EXPECT_THAT(Start().device_class(), HasSubstr("/amd-67df-e7/64gb/only-"));
  fs::remove_all(bus_);
  EXPECT_EQ(Start().device_class(), "linux/amd-ryzen-9-7950x-2t/no-gpu/64gb");
}

TEST_F(ClassTest, ADamagedFileIsMadeAnew) {
  Put("a/hardware.json", "{ \"device_class\": ");
  EXPECT_EQ(Start().device_class(), Key());
  EXPECT_EQ(ReadKeptClass(root_.path() / "a").device_class(), Key());
}

TEST_F(ClassTest, ACardWhoseDriverIsLateIsWaitedFor) {
  PutDisplay("0000:00:02.0", "0x8086", "0x9a49");
  fs::create_symlink("../drivers/i915", bus_ / "0000:00:02.0/driver");
  PutRadeon("8573157376");
  const v1::DeviceDescription usual = Start();
  fs::remove(bus_ / kCard / "driver");
  AwaitGpuDriver(root_.path(), {}, std::chrono::hours(1), {});
  EXPECT_THAT(DescribeLinux(root_.path()).hardware().gpus(), ElementsAre("Intel 9a49"));

  const std::jthread loader([&] {
    SleepFor(std::chrono::milliseconds(50), {});
    fs::create_symlink("../drivers/amdgpu", bus_ / kCard / "driver");
  });
  AwaitGpuDriver(root_.path(), usual.hardware(), std::chrono::hours(1), {});
  EXPECT_EQ(Start().device_class(), usual.device_class());
}

}  // namespace
}  // namespace paddock::agent
