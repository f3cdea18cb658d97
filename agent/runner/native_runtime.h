#pragma once

#include <memory>

#include "agent/runner/runtime.h"

namespace paddock::agent {

// The job's engine, as a program with no browser. Throws kNotFound if the device lacks it.
std::unique_ptr<Runtime> MakeNativeRuntime(const JobContext& context);

}  // namespace paddock::agent
