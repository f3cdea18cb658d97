#pragma once

#include "agent/runner/runtime.h"

namespace paddock::agent {

// Launches a prepared runtime on its arm's caches, and notes in the report what those held and what
// the device's sensors showed meanwhile.
void Measure(const JobContext& context, Runtime& runtime);

}  // namespace paddock::agent
