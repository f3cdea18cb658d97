// The columns that tables have for metrics.
#pragma once

#include <fmt/core.h>

#include <optional>
#include <string>

#include "coordinator/results/metrics.h"

namespace paddock {

inline std::string HeadingOf(const Metric& metric) {
  return fmt::format(">{} {}", metric.short_name, metric.unit);
}

// To three figures at least, or a dash.
inline std::string FormatFigure(std::optional<double> figure) {
  return figure ? fmt::format("{:.{}f}", *figure, *figure < 10 ? 2 : 1) : "-";
}

}  // namespace paddock
