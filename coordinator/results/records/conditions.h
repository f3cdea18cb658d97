#pragma once

#include "paddock/v1/report.pb.h"
#include "paddock/v1/results.pb.h"

namespace paddock {

// The state of the device and what else it did during a job, with the flags that they raise.
void SetConditions(const v1::Report& report, bool on_gpu, v1::RunRecord& record);

}  // namespace paddock
