// A Linux computer's /sys and /proc, as a tree of sample files.
#pragma once

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>

#include "agent/devices/linux/readers.h"
#include "tests/support/scratch_folder.h"

namespace paddock::agent {

class SampleComputer : public testing::Test {
 protected:
  SampleComputer() {
    const std::string cpu = "cpu family\t: 25\nmodel name\t: AMD Ryzen 9 7950X 16-Core Processor\n";
    Put("proc/cpuinfo", "processor\t: 0\n" + cpu + "\nprocessor\t: 1\n" + cpu);
    Put("proc/meminfo", "MemTotal:       31956724 kB\nMemFree:        1000 kB");
    unsetenv("PADDOCK_GPU");
    // Whatever GPU the tests' own computer has is left alone.
    setenv("PADDOCK_NVML", "", 1);
  }
  ~SampleComputer() override {
    unsetenv("PADDOCK_GPU");
    unsetenv("PADDOCK_NVML");
  }

  void Put(const std::string& path, const std::string& content) {
    std::filesystem::create_directories((root_.path() / path).parent_path());
    std::ofstream(root_.path() / path) << content << "\n";
  }

  void PutDisplay(const std::string& address, const std::string& vendor, const std::string& device,
                  const std::string& revision = "0xa1") {
    const std::string folder = "sys/bus/pci/devices/" + address;
    Put(folder + "/class", "0x030000");
    Put(folder + "/vendor", vendor);
    Put(folder + "/device", device);
    Put(folder + "/revision", revision);
  }

  void PutRapl(const std::string& zone, const std::string& name, const std::string& microjoules,
               const std::string& range = "262000000000") {
    Put("sys/class/powercap/" + zone + "/name", name);
    Put("sys/class/powercap/" + zone + "/energy_uj", microjoules);
    Put("sys/class/powercap/" + zone + "/max_energy_range_uj", range);
  }

  void PutZone(int number, const std::string& temperature, const std::string& passive) {
    const std::string folder = "sys/class/thermal/thermal_zone" + std::to_string(number);
    Put(folder + "/type", "x86_pkg_temp");
    Put(folder + "/temp", temperature);
    Put(folder + "/trip_point_0_type", "critical");
    Put(folder + "/trip_point_0_temp", "105000");
    Put(folder + "/trip_point_1_type", "passive");
    Put(folder + "/trip_point_1_temp", passive);
  }

  // `ticks` are its own user time, and `reaped_ticks` that of its children.
  void PutProcess(int id, int parent, int ticks = 0, int reaped_ticks = 0, int flags = 0x400000) {
    Put(fmt::format("proc/{}/stat", id),
        fmt::format("{} (a) b 1) S {} 1 1 0 -1 {} 9 9 0 0 {} 0 {} 0 20 0 1 0 7", id, parent, flags,
                    ticks, reaped_ticks));
  }

  void PutAgent() {
    PutProcess(kAgent, 1);
    std::filesystem::create_directory_symlink(std::to_string(kAgent), root_.path() / "proc/self");
  }

  std::string Key() { return DescribeLinux(root_.path()).device_class(); }
  v1::HardwareState State() { return ReadLinuxState(root_.path()); }

  static constexpr int kAgent = 100;
  ScratchFolder root_;
};

}  // namespace paddock::agent
