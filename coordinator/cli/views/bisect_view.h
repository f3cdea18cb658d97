#pragma once

#include <string>

#include "paddock/v1/bisect.pb.h"
#include "proto/base/output_format.h"

namespace paddock {

// What the step at this index asks, and what came of it.
std::string QuestionLine(const v1::Bisect& bisect, int step);
std::string OutcomeLine(const v1::Bisect& bisect, int step);

// People get the steps and the findings, and programs a row for each finding.
void PrintBisect(const v1::Bisect& bisect, Format format);

}  // namespace paddock
