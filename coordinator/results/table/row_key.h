// The order of listings. A row's key holds none of its figures, so it stays as the lab goes on.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "paddock/v1/results.pb.h"

namespace paddock {

using RowKey = std::vector<std::string>;

// Text that sorts as the number does.
std::string Sortable(std::uint64_t number);
// The reverse. Zero for any other text.
std::int64_t NumberIn(const std::string& sortable);

RowKey RowKeyOf(const v1::ResultRow& row);
RowKey RowKeyOf(const v1::FailureRow& row);
// Two rows share one where the baseline ran as two subjects that `differences` doesn't tell apart.
RowKey RowKeyOf(const v1::Comparison& row);

}  // namespace paddock
