// Each function needs at least one value.
#pragma once

#include <vector>

namespace paddock {

double Median(std::vector<double> values);

// (max - min) / median.
double Spread(const std::vector<double>& values);

// The sample standard deviation over the median. Zero for one value.
double RelativeDeviation(const std::vector<double>& values);

}  // namespace paddock
