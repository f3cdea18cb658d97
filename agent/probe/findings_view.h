#pragma once

#include <string>
#include <vector>

#include "agent/probe/findings.h"
#include "proto/base/output_format.h"

namespace paddock::agent {

// One row for each device. People also get each one's readings, browsers and advice below.
std::string RenderFindings(const std::vector<Findings>& devices, Format format);

}  // namespace paddock::agent
