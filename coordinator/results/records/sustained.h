// What becomes of speed, temperature and memory under a sustained load.
#pragma once

#include <vector>

#include "paddock/v1/report.pb.h"
#include "paddock/v1/results.pb.h"

namespace paddock {

// The fields of a run record that a job's samples fill. It has none where they make no sense.
v1::RunRecord SustainedFigures(const v1::Report& report);

// The step and the three lists.
void CopyCurves(const v1::RunRecord& from, v1::RunRecord& to);

// Sets the row's step and lists to the medians of the runs'.
void SetMedianCurves(const std::vector<v1::RunRecord>& runs, v1::ResultRow& row);

}  // namespace paddock
