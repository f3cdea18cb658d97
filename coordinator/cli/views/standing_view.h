// What a running campaign has found so far, a line for each thing.
#pragma once

#include <string>
#include <vector>

#include "paddock/v1/lab.pb.h"

namespace paddock {

// Its comparisons, or else its figures.
std::vector<std::string> ResultLines(const v1::WatchCampaignResponse& progress);

// It leaves out how often, so that it stays the same.
std::string FailureLine(const v1::FailureRow& row);

}  // namespace paddock
