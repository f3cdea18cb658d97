// The words of a bisect, as it is stored and sent.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "paddock/v1/bisect.pb.h"
#include "proto/base/wire_name.h"

namespace paddock {

enum class BisectState : std::uint8_t { kUnfinished, kFinished };
template <>
inline constexpr std::array kWireNames<BisectState> = {"unfinished", "finished"};

enum class StepPurpose : std::uint8_t { kConfirm, kNarrow, kVerify };
template <>
inline constexpr std::array kWireNames<StepPurpose> = {"confirm", "narrow", "verify"};

enum class StepOutcome : std::uint8_t { kNone, kGood, kBad, kSkipped, kUndecided };
template <>
inline constexpr std::array kWireNames<StepOutcome> = {"", "good", "bad", "skipped", "undecided"};

inline StepOutcome OutcomeOf(const v1::BisectStep& step) {
  return FromWireName<StepOutcome>(step.outcome()).value_or(StepOutcome::kNone);
}

inline const v1::BisectCommit& CommitAt(const v1::Bisect& bisect, std::uint32_t index) {
  return bisect.commits(static_cast<int>(index));
}

// What people, and a step's rows, call a commit.
inline std::string ShortId(const std::string& id) { return id.substr(0, 12); }

}  // namespace paddock
