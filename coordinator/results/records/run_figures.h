// The figures in a run record, from a report.
#pragma once

#include "paddock/v1/report.pb.h"
#include "paddock/v1/results.pb.h"

namespace paddock {

// `run` is one of the report's. Figures that are no numbers are left out.
void SetRunFigures(const v1::Report& report, const v1::Run& run, v1::RunRecord& record);

// Engines count their time differently, so a campaign of several takes its rates from the clock
// that all share. Their own go beside those.
void ChooseClock(bool compares_engines, const v1::Run& run, v1::RunRecord& record);

}  // namespace paddock
