// The options by which listings pick and order their rows.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "coordinator/cli/client/command.h"
#include "coordinator/cli/views/row_order.h"
#include "coordinator/cli/views/table_parts.h"
#include "paddock/v1/filter.pb.h"

namespace paddock {

// `own`, then the filters of these names, and then --sort.
std::vector<Parameter> WithListingOptions(std::vector<Parameter> own,
                                          const std::vector<std::string>& filters);

// Those that every row with a figure takes, and `more`.
std::vector<std::string> FigureFilters(const std::vector<std::string>& more);

// What was given for one filter. Empty for one that the command lacks.
std::vector<std::string> FilterValues(const Invocation& call, const std::string& name);

v1::RowFilter RowFilterOf(const Invocation& call);

// An empty table would pass for a lab or a campaign that has nothing.
void SayIfFiltersMatchNothing(const Invocation& call, bool is_empty);

template <typename Row>
RowOrder OrderOf(const Invocation& call) {
  return {call.Items("--sort"), *Row::descriptor()};
}

// People get a table for each class and workload, and so each is sorted by itself.
template <typename Row>
void SortParts(const RowOrder& order, Format format, std::vector<Row>& rows) {
  if (!IsForPeople(format)) {
    order.Sort(rows.begin(), rows.end());
    return;
  }
  auto start = rows.begin();
  ForEachPart(rows, [&](std::span<const Row> part) {
    order.Sort(start, start + std::ssize(part));
    start += std::ssize(part);
  });
}

}  // namespace paddock
