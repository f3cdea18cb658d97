// What `check` prints, to be read in a pull request.
#pragma once

#include <string>
#include <vector>

#include "coordinator/cli/views/check_summary.h"
#include "paddock/v1/bisect.pb.h"
#include "paddock/v1/results.pb.h"
#include "proto/base/output_format.h"

namespace paddock {

struct CheckReport {
  v1::BisectCommit base;
  v1::BisectCommit head;
  // Its id.
  std::string campaign;
  std::vector<v1::Comparison> comparisons;
  std::vector<v1::FailureRow> failures;
};

// It has no logs or error messages, and stays short enough for a comment however large the lab is.
std::string RenderCheckReport(const CheckReport& report, const CheckSummary& summary,
                              Format format);

}  // namespace paddock
