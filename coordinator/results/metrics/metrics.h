// The figures that are published. Rows, comparisons, the command and the dashboard read this table.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

#include "paddock/v1/results.pb.h"

namespace paddock {

enum class Better : std::uint8_t { kHigher, kLower };

// How runs become a row's figure.
enum class Combine : std::uint8_t {
  // Of a round's runs, then of a device's rounds, then of the devices.
  kMedian,
  // Likewise, of the devices whose meter read every run, and only where all have one kind of meter.
  // A counter is too coarse for the shortest runs, and the rest alone would read too high.
  kMeteredMedian,
  // Of any counted run.
  kHighest,
  // It is of the arm's quality check, and not of a run. The row has the worst device's.
  kOfCheck,
};

// When a metric gets verdicts.
enum class Verdicts : std::uint8_t { kNever, kOnRequest, kByDefault };

struct Metric {
  // Its field in RunRecord and in ResultRow.
  const char* name;
  // In a column's heading, a sentence and a dashboard's address.
  const char* short_name;
  const char* label;
  const char* unit;
  Better better = Better::kLower;
  Combine combine = Combine::kMedian;
  Verdicts compared = Verdicts::kOnRequest;
  // The field of ResultRow for the spread of its rounds, if any. Such a metric raises high_spread.
  const char* spread_field = nullptr;
  // Only a job's first run has it.
  bool of_first_run = false;

  // Its place in kMetrics.
  [[nodiscard]] constexpr std::size_t index() const;
  [[nodiscard]] constexpr bool is_rate() const {
    return std::string_view(unit) == "tok/s" && compared == Verdicts::kByDefault;
  }
  // Whether "faster" and "slower" are words for it.
  [[nodiscard]] constexpr bool is_speed() const {
    return std::string_view(unit) == "tok/s" || std::string_view(unit) == "ms";
  }

  // How much worse a figure is than one that it has this ratio to, as a fraction.
  [[nodiscard]] constexpr double LossAt(double ratio) const {
    return better == Better::kHigher ? 1 - ratio : ratio - 1;
  }

  [[nodiscard]] std::optional<double> Of(const v1::RunRecord& record) const;
  [[nodiscard]] std::optional<double> Of(const v1::ResultRow& row) const;
  void Clear(v1::RunRecord& record) const;
  void Set(double value, v1::ResultRow& row) const;

  // Without a `spread_field` there is none, and none is set.
  [[nodiscard]] std::optional<double> SpreadOf(const v1::ResultRow& row) const;
  void SetSpread(double spread, v1::ResultRow& row) const;
};

inline constexpr auto kMetrics = std::to_array<Metric>({
    {"decode_tok_s", "decode", "Decode", "tok/s", Better::kHigher, Combine::kMedian,
     Verdicts::kByDefault, "spread"},
    {"prefill_tok_s", "prefill", "Prefill", "tok/s", Better::kHigher, Combine::kMedian,
     Verdicts::kByDefault, "prefill_spread"},
    {"ttft_ms", "ttft", "First token", "ms"},
    {"inter_token_p50_ms", "p50", "Between tokens, p50", "ms"},
    {"inter_token_p95_ms", "p95", "Between tokens, p95", "ms"},
    {"inter_token_p99_ms", "p99", "Between tokens, p99", "ms"},
    {"load_ms", "load", "Load", "ms"},
    {.name = "startup_ms",
     .short_name = "startup",
     .label = "Page to first token",
     .unit = "ms",
     .of_first_run = true},
    {"peak_memory_bytes", "memory", "Peak memory", "bytes", Better::kLower, Combine::kHighest},
    {"browser_memory_bytes", "browser_memory", "Browser's memory", "bytes", Better::kLower,
     Combine::kHighest},
    {"energy_per_token_j", "energy", "Energy a token", "J", Better::kLower,
     Combine::kMeteredMedian},
    {"sustained_ratio", "sustained", "Last minute over first", "", Better::kHigher},
    {"kl_divergence", "kl", "KL divergence", "nats", Better::kLower, Combine::kOfCheck,
     Verdicts::kNever},
    {"top1_agreement", "top1", "Top-1 agreement", "", Better::kHigher, Combine::kOfCheck,
     Verdicts::kNever},
    {"engine_decode_tok_s", "engine_decode", "Decode by its own counter", "tok/s", Better::kHigher},
    {"engine_prefill_tok_s", "engine_prefill", "Prefill by its own counter", "tok/s",
     Better::kHigher},
    {"page_share", "page", "Of a token, in the page", "share", Better::kLower, Combine::kMedian,
     Verdicts::kNever},
    {"round_trip_share", "trips", "Of a token, in round trips", "share", Better::kLower,
     Combine::kMedian, Verdicts::kNever},
    {"gpu_share", "gpu", "Of a token, on the GPU", "share", Better::kHigher, Combine::kMedian,
     Verdicts::kNever},
    {"empty_wait_ms", "wait", "Wait for an idle GPU", "ms", Better::kLower, Combine::kMedian,
     Verdicts::kNever},
    {"rest_s", "rest", "Rest before a job", "s", Better::kLower, Combine::kMedian,
     Verdicts::kNever},
});

constexpr std::size_t Metric::index() const {
  return static_cast<std::size_t>(this - kMetrics.data());
}

// The figure that stands for a row. `device_spread` is of this one.
inline constexpr const Metric& kHeadline = kMetrics.front();

// Decode and prefill, which only a run that was timed has. Tables have a column for each.
inline auto Rates() { return std::views::filter(kMetrics, &Metric::is_rate); }

// Where a run that is flagged outside_clock has that rate as its engine counts it.
const Metric& ByOwnCounter(const Metric& rate);

using MetricList = std::vector<const Metric*>;

// Those that get verdicts where nobody has named any.
MetricList UsualMetrics();

// Null for a name that is none of them.
const Metric* MetricNamed(std::string_view name);

// The names of those that get verdicts at least this readily.
std::vector<std::string_view> MetricNames(Verdicts least = Verdicts::kNever);
// Of those that tell of an arm, and not of the lab.
std::vector<std::string_view> BudgetNames();

// Those of them that a user means by names or short names, each once. Throws kInvalidArgument.
MetricList ChooseMetrics(const std::vector<std::string>& words, Verdicts least);

// To three figures at least. Only bytes get their unit, since it varies.
std::string FormatFigure(const Metric& metric, double figure);
std::string FormatWithUnit(const Metric& metric, double figure);

}  // namespace paddock
