// The columns that tables have for metrics.
#pragma once

#include <fmt/core.h>

#include <optional>
#include <string>

#include "coordinator/results/metrics/metrics.h"

namespace paddock {

inline std::string HeadingOf(const Metric& metric) {
  const std::string_view unit = metric.unit;
  if (unit == "bytes" || unit.empty()) return fmt::format(">{}", metric.short_name);
  return fmt::format(">{} {}", metric.short_name, metric.unit);
}

// Of a RunRecord or a ResultRow. A dash where it has none.
template <typename Row>
std::string FigureCell(const Metric& metric, const Row& row) {
  const std::optional<double> figure = metric.Of(row);
  return figure ? FormatFigure(metric, *figure) : "-";
}

}  // namespace paddock
