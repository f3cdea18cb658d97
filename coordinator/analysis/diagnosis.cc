#include "coordinator/analysis/diagnosis.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>

#include "coordinator/analysis/causes.h"

namespace paddock {
namespace {

// Whatever the page says of itself, a WebGPU figure needs proof that the GPU did the work.
std::string MissingGpuProof(const v1::Campaign& campaign, const v1::Report& report) {
  if (!report.environment().has_adapter()) return "the browser gave no WebGPU adapter";
  if (report.environment().adapter().software() && !campaign.allow_software_gpu()) {
    return "the WebGPU adapter is a software one, and allow_software_gpu is not set";
  }
  if (report.model().gpu_layers() == 0) return "no layer of the model was put on the GPU";
  if (std::ranges::count(report.runs(), 0U, &v1::Run::gpu_submissions) > 0) {
    return "a run submitted no work to the GPU";
  }
  return "";
}

std::optional<Diagnosis> DiagnoseFinished(const v1::Campaign& campaign, const v1::Arm& arm,
                                          const v1::Report& report) {
  if (std::cmp_not_equal(report.runs_size(), campaign.runs())) {
    return Diagnosis{.cause = cause::kUnknown,
                     .message = fmt::format("the page finished after {} of {} runs",
                                            report.runs_size(), campaign.runs())};
  }
  if (RanOnItsBackend(campaign, arm, report)) return std::nullopt;
  return Diagnosis{.cause = cause::kGpuUnsupported, .message = MissingGpuProof(campaign, report)};
}

// No answer, a time-out, a rate limit or a server's error may not happen again.
bool MayPass(std::uint32_t http_status) {
  return http_status < 400 || http_status == 408 || http_status == 429 || http_status >= 500;
}

Diagnosis DiagnosePage(const v1::PageFailure& failure) {
  const auto because = [&](std::string_view cause, bool lab_fault = false) {
    return Diagnosis{.cause = cause, .message = failure.message(), .lab_fault = lab_fault};
  };
  switch (failure.kind()) {
    case v1::PageFailure::KIND_NO_USABLE_GPU:
      return because(cause::kGpuUnsupported);
    case v1::PageFailure::KIND_GPU_DEVICE_LOST:
      return because(cause::kGpuDeviceLost);
    case v1::PageFailure::KIND_OUT_OF_MEMORY:
      return because(cause::kOutOfMemory);
    case v1::PageFailure::KIND_REQUEST_FAILED:
      return because(cause::kDownload, MayPass(failure.http_status()));
    case v1::PageFailure::KIND_MODEL_REFUSED:
      return because(cause::kBadModel);
    case v1::PageFailure::KIND_WASM_TRAP:
      return because(cause::kWasmTrap);
    case v1::PageFailure::KIND_NO_USABLE_BUILD:
      return because(cause::kBrowserFailed);
    default:
      return because(cause::kUnknown);
  }
}

}  // namespace

std::optional<Diagnosis> Diagnose(const v1::Campaign& campaign, const v1::Arm& arm,
                                  const v1::Report& report) {
  const auto result = [&](std::string_view cause) {
    return Diagnosis{.cause = cause, .message = report.ending_detail()};
  };
  const auto lab_fault = [&](std::string_view cause) {
    return Diagnosis{.cause = cause, .message = report.ending_detail(), .lab_fault = true};
  };
  const bool killed_for_memory = report.system_oom_kills() > 0;
  switch (report.ending()) {
    case v1::ENDING_FINISHED:
      return DiagnoseFinished(campaign, arm, report);
    case v1::ENDING_PAGE_FAILED:
      return DiagnosePage(report.page_failure());
    case v1::ENDING_TIMED_OUT:
      return result(cause::kTimeout);
    case v1::ENDING_PAGE_DIED:
      return result(killed_for_memory ? cause::kOutOfMemory : cause::kPageKilled);
    case v1::ENDING_BROWSER_EXITED:
      return killed_for_memory ? result(cause::kOutOfMemory) : lab_fault(cause::kBrowserFailed);
    case v1::ENDING_BROWSER_NOT_STARTED:
      return lab_fault(cause::kBrowserFailed);
    case v1::ENDING_FETCH_FAILED:
      return lab_fault(cause::kDownload);
    case v1::ENDING_INTERRUPTED:
      return lab_fault(cause::kCancelled);
    case v1::ENDING_LEASE_LOST:
      return lab_fault(cause::kAgentLost);
    case v1::ENDING_MODEL_NOT_SERVED:
      return result(cause::kDownload);
    case v1::ENDING_MODEL_DAMAGED:
      return result(cause::kBadModel);
    default:
      return result(cause::kUnknown);
  }
}

bool RanOnItsBackend(const v1::Campaign& campaign, const v1::Arm& arm, const v1::Report& report) {
  return arm.backend() != v1::BACKEND_WEBGPU || MissingGpuProof(campaign, report).empty();
}

std::string_view CategoryOf(std::string_view cause) {
  if (cause == cause::kOutOfMemory) return "OOM";
  if (cause == cause::kWasmTrap) return "WASM Abort";
  if (cause == cause::kTimeout) return "Timeout";
  if (cause == cause::kDownload) return "Download Failed";
  return "Other";
}

Outcome OutcomeOf(const std::optional<Diagnosis>& diagnosis) {
  if (!diagnosis) return {.state = JobState::kMeasured};
  // These two say nothing about the arm, so they never stop it.
  if (diagnosis->cause == cause::kCancelled) return {.state = JobState::kInterrupted};
  if (diagnosis->cause == cause::kAgentLost) return {.state = JobState::kLabFault};
  return {.state = diagnosis->lab_fault ? JobState::kLabFault : JobState::kArmFailed,
          .cause = std::string(diagnosis->cause)};
}

std::string PhaseName(v1::Phase phase) {
  constexpr std::string_view kPrefix = "PHASE_";
  if (phase == v1::PHASE_UNSPECIFIED || !v1::Phase_IsValid(phase)) return "";
  return absl::AsciiStrToLower(v1::Phase_Name(phase).substr(kPrefix.size()));
}

}  // namespace paddock
