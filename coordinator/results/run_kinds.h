// A run's regime and status.
#pragma once

#include <array>
#include <cstdint>

#include "paddock/v1/report.pb.h"
#include "paddock/v1/results.pb.h"
#include "proto/base/wire_name.h"

namespace paddock {

// What the caches held when a run began. An arm's rows come in this order.
enum class Regime : std::uint8_t { kWarm, kCold, kFirstEver, kUnknown };
template <>
inline constexpr std::array kWireNames<Regime> = {"warm", "cold", "first_ever", "unknown"};

// Of a RunRecord, a ResultRow or a Comparison.
template <typename Row>
Regime RegimeOf(const Row& row) {
  return FromWireName<Regime>(row.regime()).value_or(Regime::kUnknown);
}

enum class RunStatus : std::uint8_t { kOk, kFailed, kNotRun };
template <>
inline constexpr std::array kWireNames<RunStatus> = {"ok", "failed", "not_run"};

inline RunStatus StatusOf(const v1::RunRecord& record) {
  return FromWireName<RunStatus>(record.status()).value_or(RunStatus::kNotRun);
}

template <>
inline constexpr std::array kWireNames<v1::RestReason> = {"",     "idle", "temperature",
                                                          "work", "sag",  "limit"};

}  // namespace paddock
