#pragma once

#include <string>
#include <vector>

#include "coordinator/cli/views/listing.h"
#include "coordinator/results/metrics/metrics.h"
#include "paddock/v1/results.pb.h"
#include "proto/base/output_format.h"

namespace paddock {

// A campaign's table for people: one part for each device class and workload, with the reason for
// each failure and the meaning of each flag. `rows` are in the lab's order. With no `columns`, it
// shows the rates.
std::string RenderResults(const std::vector<v1::ResultRow>& rows, Format format,
                          const MetricList& columns = {});

// On standard output, in any format. With no `columns`, programs get every field.
void PrintResultRows(const std::vector<v1::ResultRow>& rows, Format format,
                     const MetricList& columns = {});

}  // namespace paddock
