#pragma once

#include <string>
#include <vector>

#include "paddock/v1/results.pb.h"
#include "proto/base/output_format.h"

namespace paddock {

// Its short name.
std::string MetricName(const v1::Comparison& row);

// Comparisons for people: one part for each device class and workload. `rows` are in the lab's
// order.
std::string RenderComparisons(const std::vector<v1::Comparison>& rows, Format format);

}  // namespace paddock
