// When a computer is too busy to be measured. The agent waits by this, and the coordinator flags by
// it.
#pragma once

#include "paddock/v1/device.pb.h"

namespace paddock {

// In processors. An idle desktop stays under this.
inline constexpr double kLeastBusyCpus = 0.3;

// False where nothing could be read.
bool IsBusy(const v1::HostLoad& load);

}  // namespace paddock
