// The causes of failure.
#pragma once

#include <array>
#include <string_view>

namespace paddock {

struct Cause {
  // An `error_cause`, and its `error_category`.
  const char* name;
  const char* category;
  const char* advice;
};

namespace cause {
inline constexpr Cause kOutOfMemory = {
    "out_of_memory", "OOM", "Use a smaller model or quantization, or a shorter context."};
inline constexpr Cause kWasmTrap = {
    "wasm_trap", "WASM Abort",
    "The engine has a bug, or lacks an operation; report the raw report's stack to its authors."};
inline constexpr Cause kTimeout = {
    "timeout", "Timeout",
    "If it was only slow, raise `timeout` or lower `max_tokens`; the phase shows where it stood."};
inline constexpr Cause kDownload = {
    "download", "Download Failed",
    "Check the model's name and HF_TOKEN, the network, and the agent's free disk."};
inline constexpr Cause kGpuDeviceLost = {
    "gpu_device_lost", "Other",
    "The driver reset the GPU; try a smaller model or prompt, or another driver version."};
inline constexpr Cause kGpuUnsupported = {
    "gpu_unsupported", "Other",
    "It needs a GPU, driver and browser with WebGPU and shader-f16; or use backend = \"cpu\"."};
inline constexpr Cause kShaderCompile = {
    "shader_compile", "Other",
    "The browser or driver refused a shader; report the console to the engine's authors."};
inline constexpr Cause kStorageQuota = {"storage_quota", "Other",
                                        "Free some of the device's disk, or use fetch = \"lab\"."};
inline constexpr Cause kBadModel = {
    "bad_model", "Other",
    "The file is at fault, not the device: get it again, take another, or use an engine that knows "
    "it."};
inline constexpr Cause kLabFileDamaged = {
    "lab_file_damaged", "Download Failed",
    "The device is not at fault. Do as the message says, and check the coordinator's disk."};
inline constexpr Cause kReportDamaged = {
    "report_damaged", "Other",
    "The device is not at fault. Check the coordinator's disk; an earlier backup may have the "
    "report."};
inline constexpr Cause kPageKilled = {
    "page_killed", "Other",
    "The tab crashed or was killed, most often for its memory; try a smaller model."};
inline constexpr Cause kSessionLost = {
    "session_lost", "Other",
    "The browser's driver lost its session. Keep the device unlocked and untouched during jobs."};
inline constexpr Cause kBrowserFailed = {
    "browser_failed", "Other",
    "Check that the browser starts on that device, and read its log; update or reinstall it."};
inline constexpr Cause kAgentLost = {
    "agent_lost", "Other",
    "Check that computer's power, sleep settings and network, and its agent's log."};
inline constexpr Cause kCancelled = {
    "cancelled", "Other",
    "The job was stopped. Unless the campaign has ended, its round is repeated."};
inline constexpr Cause kUnknown = {"unknown", "Other",
                                   "Read the console and the browser's log in the raw report."};
}  // namespace cause

inline constexpr std::array kCauses = {
    &cause::kOutOfMemory,   &cause::kWasmTrap,      &cause::kTimeout,
    &cause::kDownload,      &cause::kGpuDeviceLost, &cause::kGpuUnsupported,
    &cause::kShaderCompile, &cause::kStorageQuota,  &cause::kBadModel,
    &cause::kPageKilled,    &cause::kSessionLost,   &cause::kBrowserFailed,
    &cause::kAgentLost,     &cause::kCancelled,     &cause::kLabFileDamaged,
    &cause::kReportDamaged, &cause::kUnknown};

// Null for a name that is none of them.
inline const Cause* CauseNamed(std::string_view name) {
  for (const Cause* known : kCauses) {
    if (known->name == name) return known;
  }
  return nullptr;
}

}  // namespace paddock
