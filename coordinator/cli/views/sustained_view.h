#pragma once

#include <span>
#include <string>

#include "coordinator/cli/views/table_parts.h"
#include "paddock/v1/results.pb.h"
#include "proto/base/output_format.h"

namespace paddock {

// For the rows of one class and workload: how each arm fared over a sustained load, if any.
std::string RenderSustained(std::span<const v1::ResultRow> rows, Format format,
                            const ArmNamer& name);

}  // namespace paddock
