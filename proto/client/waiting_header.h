#pragma once

namespace paddock {

// An upload has no answer before its last, so the lab sends this header when it first makes one
// wait for a job on its computer.
inline constexpr const char* kWaitingHeader = "paddock-waiting";

}  // namespace paddock
