// NVIDIA's management library. It comes with the driver, so it is loaded at run time, and the few
// parts of its C interface that are used are declared here.

#include <absl/strings/str_join.h>
#include <dlfcn.h>
#include <fmt/core.h>

#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "agent/devices/linux/gpu_sensors.h"
#include "agent/devices/linux/heat.h"
#include "proto/base/text.h"

namespace paddock::agent {
namespace {

using Handle = void*;
using Wide = unsigned long long;  // NOLINT(google-runtime-int): as NVML has it.

constexpr int kSuccess = 0;
constexpr int kNoSuchFunction = 13;
constexpr unsigned kDieSensor = 0;
constexpr unsigned kShutdownThreshold = 0;
constexpr unsigned kHardwareSlowdownThreshold = 1;
constexpr unsigned kSoftwareSlowdownThreshold = 3;
constexpr unsigned kMostProcesses = 1024;

struct ProcessInfo {
  unsigned pid;
  Wide memory_bytes;
  unsigned gpu_instance;
  unsigned compute_instance;
};

struct MemoryInfo {
  Wide total_bytes;
  Wide free_bytes;
  Wide used_bytes;
};

struct PciInfo {
  std::array<char, 16> old_address;
  unsigned domain;
  unsigned bus;
  unsigned slot;
  // The device's id, above the vendor's.
  unsigned ids;
  unsigned subsystem_ids;
  std::array<char, 32> address;
};

struct ClockReason {
  Wide bit;
  const char* name;
  // Otherwise the driver may also give it for an idle GPU, whose clocks are down anyway.
  bool holds_when_idle = false;
};

constexpr Wide kIdle = 0x1;
constexpr auto kClockReasons = std::to_array<ClockReason>({
    {.bit = 0x2, .name = "clock_setting"},
    {.bit = 0x4, .name = "power_cap"},
    {.bit = 0x8, .name = "hw_slowdown", .holds_when_idle = true},
    {.bit = 0x10, .name = "sync_boost"},
    {.bit = 0x20, .name = "sw_thermal"},
    {.bit = 0x40, .name = "hw_thermal", .holds_when_idle = true},
    {.bit = 0x80, .name = "power_brake", .holds_when_idle = true},
});

template <typename T>
struct Answer {
  std::optional<T> value;
  // The function's name, and the value or the error.
  std::string source;
};

class Nvml final : public GpuSensors {
 public:
  Nvml(std::string library, std::string address)
      : library_name_(std::move(library)), address_(std::move(address)) {}

  GpuReading Read() override {
    if (const std::string fault = Open(); !fault.empty()) return UnknownGpu("NVML: " + fault);
    raw_.clear();
    v1::HardwareState state;
    ReadHeat(state);
    AddThrottle(state);
    const auto power = Ask<unsigned>("nvmlDeviceGetPowerUsage");
    *state.mutable_gpu_power_w() = MakeGauge(std::nullopt, power.source);
    if (const double watts = power.value.value_or(0) / 1e3; watts > 0 && watts < kAbsurdWatts) {
      state.mutable_gpu_power_w()->set_value(watts);
    }
    *state.mutable_other_gpu_processes() = CountProcesses();
    ReadJoules();  // For the raw readings.
    raw_["nvmlSystemGetDriverVersion"] = DriverVersion();
    return {.state = state, .raw = raw_};
  }

  std::optional<v1::Reading> ReadThrottle() override {
    if (!Open().empty()) return std::nullopt;
    v1::Reading throttle = AskThrottle();
    return throttle.value() == "unknown" ? std::nullopt : std::optional(std::move(throttle));
  }

  std::optional<GpuUsers> ListUsers() override {
    return Open().empty() ? AskUsers().value : std::nullopt;
  }

  GpuFacts ReadFacts() override {
    if (!Open().empty()) return {};
    constexpr unsigned kNameBytes = 96;
    std::array<char, kNameBytes + 1> name{};
    PciInfo pci = {};
    MemoryInfo memory = {};
    GpuFacts facts;
    if (Call("nvmlDeviceGetName", handle_, name.data(), kNameBytes) == kSuccess) {
      facts.name = ValidUtf8(name.data());
    }
    if (Call("nvmlDeviceGetPciInfo_v3", handle_, &pci) == kSuccess) facts.device = pci.ids >> 16;
    if (Call("nvmlDeviceGetMemoryInfo", handle_, &memory) == kSuccess) {
      facts.memory_bytes = memory.total_bytes;
    }
    return facts;
  }

  std::optional<double> ReadJoules() override {
    if (!Open().empty()) return std::nullopt;
    const auto millijoules = Ask<Wide>("nvmlDeviceGetTotalEnergyConsumption").value;
    return millijoules ? std::optional(static_cast<double>(*millijoules) / 1e3) : std::nullopt;
  }

  [[nodiscard]] std::string energy_source() const override {
    return "NVML: the GPU's board, all processes";
  }

 private:
  template <typename... Arguments>
  int Call(const char* name, Arguments... arguments) const {
    auto* const function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library_, name));
    return function == nullptr ? kNoSuchFunction : function(arguments...);
  }

  [[nodiscard]] std::string ErrorText(int code) const {
    auto* const describe =
        reinterpret_cast<const char* (*)(int)>(dlsym(library_, "nvmlErrorString"));
    const char* text = describe == nullptr ? nullptr : describe(code);
    return fmt::format("error {}{}", code, text == nullptr ? "" : " (" + ValidUtf8(text) + ")");
  }

  // Returns what went wrong. The next call tries again, as the driver may still be loading.
  std::string Open() {
    if (handle_ != nullptr) return "";
    if (library_name_.empty()) return "PADDOCK_NVML is empty";
    // It is never closed: a call may be stuck in it.
    if (library_ == nullptr) library_ = dlopen(library_name_.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library_ == nullptr) {
      return fmt::format("can't load {}", ValidUtf8(dlerror()));  // NOLINT(concurrency-mt-unsafe)
    }
    if (const int code = Call("nvmlInit_v2"); code != kSuccess) {
      return "nvmlInit_v2: " + ErrorText(code);
    }
    std::string fault = FindDevice();
    if (!fault.empty()) Call("nvmlShutdown");
    return fault;
  }

  std::string FindDevice() {
    Handle handle = nullptr;
    int code = kSuccess;
    if (address_.empty()) {
      unsigned count = 0;
      Call("nvmlDeviceGetCount_v2", &count);
      if (count != 1) return fmt::format("it has {} GPUs, and ours has no known address", count);
      code = Call("nvmlDeviceGetHandleByIndex_v2", 0U, &handle);
    } else {
      code = Call("nvmlDeviceGetHandleByPciBusId_v2", address_.c_str(), &handle);
    }
    if (code != kSuccess) return fmt::format("no GPU {}: {}", address_, ErrorText(code));
    handle_ = handle;
    return "";
  }

  // For a function of the device that takes `which`, and gives one number.
  template <typename T, typename... Which>
  Answer<T> Ask(const char* name, Which... which) {
    T value = 0;
    const int code = Call(name, handle_, which..., &value);
    const std::string call = (std::string(name) + ... + fmt::format("({})", which));
    const std::string& said = raw_[call] =
        code == kSuccess ? std::to_string(value) : ErrorText(code);
    return {.value = code == kSuccess ? std::optional(value) : std::nullopt,
            .source = fmt::format("{}: {}", call, said)};
  }

  std::optional<double> Threshold(unsigned which) {
    // No GPU slows down below this, and believing one would hold every job at the gate.
    constexpr unsigned kLowestCelsius = 60;
    const unsigned celsius =
        Ask<unsigned>("nvmlDeviceGetTemperatureThreshold", which).value.value_or(0);
    return celsius < kLowestCelsius ? std::nullopt : PlausibleCelsius(celsius);
  }

  void ReadHeat(v1::HardwareState& state) {
    const auto answer = Ask<unsigned>("nvmlDeviceGetTemperature", kDieSensor);
    const std::optional<double> celsius = PlausibleCelsius(answer.value.value_or(0));
    *state.mutable_temperature_c() = MakeGauge(celsius, answer.source);
    *state.mutable_thermal() = MakeReading(Thermal::kUnknown, answer.source);
    if (!celsius) return;
    const std::optional<double> hardware = Threshold(kHardwareSlowdownThreshold);
    const std::optional<double> software = Threshold(kSoftwareSlowdownThreshold);
    const Heat heat = {
        .sensor = "NVML",
        .celsius = *celsius,
        .throttle_celsius = software && (!hardware || software < hardware) ? software : hardware,
        .critical_celsius = Threshold(kShutdownThreshold)};
    *state.mutable_thermal() = WorstThermal({heat}, "NVML: no temperature threshold");
  }

  v1::Reading AskThrottle() {
    auto answer = Ask<Wide>("nvmlDeviceGetCurrentClocksEventReasons");
    if (!answer.value) answer = Ask<Wide>("nvmlDeviceGetCurrentClocksThrottleReasons");
    if (!answer.value) return MakeReading("unknown", answer.source);

    std::vector<std::string> names;
    for (const ClockReason& reason : kClockReasons) {
      const bool counts = reason.holds_when_idle || (*answer.value & kIdle) == 0;
      if (counts && (*answer.value & reason.bit) != 0) names.emplace_back(reason.name);
    }
    return MakeReading(names.empty() ? "none" : absl::StrJoin(names, ","), answer.source);
  }

  void AddThrottle(v1::HardwareState& state) {
    *state.mutable_gpu_throttle() = AskThrottle();
    const std::string& reasons = state.gpu_throttle().value();
    // Its memory can be too hot while its die is not.
    if (reasons.find("thermal") != std::string::npos && !IsHot(ThermalOf(state))) {
      *state.mutable_thermal() =
          MakeReading(Thermal::kSerious,
                      fmt::format("{}, and slowed by {}", state.thermal().source(), reasons));
    }
  }

  Answer<GpuUsers> AskUsers() {
    GpuUsers pids;
    for (const char* name :
         {"nvmlDeviceGetComputeRunningProcesses_v2", "nvmlDeviceGetGraphicsRunningProcesses_v2"}) {
      std::vector<ProcessInfo> processes(kMostProcesses);
      unsigned count = kMostProcesses;
      const int code = Call(name, handle_, &count, processes.data());
      raw_[name] = code == kSuccess ? std::to_string(count) : ErrorText(code);
      if (code != kSuccess || count > kMostProcesses) {
        return {.source = fmt::format("{}: {}", name, raw_[name])};
      }
      processes.resize(count);
      for (const ProcessInfo& process : processes) pids.insert(process.pid);
    }
    return {.value = pids,
            .source = fmt::format("NVML's compute and graphics processes: {:.200}",
                                  pids.empty() ? "none" : absl::StrJoin(pids, ", "))};
  }

  v1::Gauge CountProcesses() {
    const auto [pids, source] = AskUsers();
    return MakeGauge(pids ? std::optional<double>(pids->size()) : std::nullopt, source);
  }

  [[nodiscard]] std::string DriverVersion() const {
    constexpr unsigned kBytes = 80;
    std::array<char, kBytes + 1> text{};
    const int code = Call("nvmlSystemGetDriverVersion", text.data(), kBytes);
    return code == kSuccess ? ValidUtf8(text.data()) : ErrorText(code);
  }

  std::string library_name_;
  std::string address_;
  void* library_ = nullptr;
  Handle handle_ = nullptr;
  RawReadings raw_;
};

}  // namespace

std::shared_ptr<GpuSensors> NvmlSensors(const std::string& library, const Gpu& gpu) {
  return std::make_shared<Nvml>(library, gpu.address);
}

}  // namespace paddock::agent
