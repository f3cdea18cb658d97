// What a record of webgpu-bench says of where it ran.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

namespace paddock {

struct LenientObject;

// Added to a stored record, for what its file said beside it.
inline constexpr const char* kResultFileKey = "resultFile";

struct WebgpuBenchMachine {
  std::string device;
  std::string device_class;
  // The record's own WebGPU adapter, or empty.
  std::string adapter;
  // "iphone", "ipad", "android" or empty. The page files these under a computer's platform.
  std::string handheld;
  bool software_gpu = false;
  // Whether other hardware could have the same facts, so that the class is of this computer alone.
  bool vague = false;
};

// The record's `machine`, completed by its file's unless the two are different machines.
nlohmann::json MergedMachine(const LenientObject& record);

WebgpuBenchMachine MachineOf(const LenientObject& record);

}  // namespace paddock
