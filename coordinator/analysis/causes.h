// The values of `error_cause`.
#pragma once

#include <string_view>

namespace paddock::cause {

inline constexpr std::string_view kOutOfMemory = "out_of_memory";
inline constexpr std::string_view kWasmTrap = "wasm_trap";
inline constexpr std::string_view kTimeout = "timeout";
inline constexpr std::string_view kDownload = "download";
inline constexpr std::string_view kGpuDeviceLost = "gpu_device_lost";
inline constexpr std::string_view kGpuUnsupported = "gpu_unsupported";
inline constexpr std::string_view kBadModel = "bad_model";
inline constexpr std::string_view kPageKilled = "page_killed";
inline constexpr std::string_view kBrowserFailed = "browser_failed";
inline constexpr std::string_view kAgentLost = "agent_lost";
inline constexpr std::string_view kCancelled = "cancelled";
inline constexpr std::string_view kUnknown = "unknown";

}  // namespace paddock::cause
