// What a job is for: timing an arm, or one step in checking its output or its quality.
#pragma once

#include <array>
#include <cstdint>

namespace paddock {

// The values are stored. For each reference, one job has it decode greedily, and another feeds
// those tokens to the arm. An arm that can't be fed tokens writes a sample, for a reference to
// read.
enum class Pass : std::uint8_t {
  kTimed = 0,
  kOwnReference = 1,
  kForced = 2,
  kBuiltInReference = 3,
  kForcedByBuiltIn = 4,
  kNativeReference = 5,
  kForcedByNative = 6,
  kSample = 7,
  kReadByBuiltIn = 8,
  kReadByNative = 9,
  kNativeQualityReference = 10,
  kBuiltInQualityReference = 11,
  kQuality = 12,
};

// What an arm's output is held against. Each runs on the CPU.
enum class Reference : std::uint8_t { kNone, kOwnCpu, kBuiltIn, kNative };

struct PassRole {
  Reference reference = Reference::kNone;
  // Whether the reference runs the job, and not the arm.
  bool run_by_reference = false;
  // Whether the job is fed tokens or text, and so gives a finding.
  bool forced = false;
  // Whether it is of the quality check, whose reference runs another model than the arm.
  bool of_quality = false;
};

constexpr PassRole RoleOf(Pass pass) {
  constexpr std::array<PassRole, 13> kRoles = {{
      {},
      {.reference = Reference::kOwnCpu, .run_by_reference = true},
      {.reference = Reference::kOwnCpu, .forced = true},
      {.reference = Reference::kBuiltIn, .run_by_reference = true},
      {.reference = Reference::kBuiltIn, .forced = true},
      {.reference = Reference::kNative, .run_by_reference = true},
      {.reference = Reference::kNative, .forced = true},
      {},
      {.reference = Reference::kBuiltIn, .run_by_reference = true, .forced = true},
      {.reference = Reference::kNative, .run_by_reference = true, .forced = true},
      {.reference = Reference::kNative, .run_by_reference = true, .of_quality = true},
      {.reference = Reference::kBuiltIn, .run_by_reference = true, .of_quality = true},
      {.of_quality = true},
  }};
  return kRoles.at(static_cast<std::size_t>(pass));
}

// Whether the job's tokens are kept, to be fed to arms.
constexpr bool MakesReference(Pass pass) {
  return RoleOf(pass).run_by_reference && !RoleOf(pass).forced;
}

// Whether another engine than the arm's runs the job.
constexpr bool RunsOtherEngine(Pass pass) {
  return RoleOf(pass).run_by_reference && RoleOf(pass).reference != Reference::kOwnCpu;
}

// As records spell it.
constexpr const char* CheckName(Pass pass) {
  if (pass == Pass::kTimed) return "";
  if (RoleOf(pass).of_quality) return pass == Pass::kQuality ? "quality" : "reference";
  return RoleOf(pass).run_by_reference ? "baseline" : "forced";
}

constexpr const char* ReferenceName(Reference reference) {
  return std::array{"", "own_cpu", "built_in", "native"}.at(static_cast<std::size_t>(reference));
}

}  // namespace paddock
