#pragma once

#include <string>
#include <vector>

#include "coordinator/cli/client/lab_folder.h"
#include "paddock/v1/results.pb.h"

namespace paddock {

// For the first few WebGPU arms that a check found slower, a line with the command that shows why.
std::vector<std::string> ProfileAdvice(const std::vector<v1::Comparison>& rows,
                                       const std::string& campaign, const LabFolder& folder);

}  // namespace paddock
