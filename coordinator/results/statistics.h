// Each function needs at least one value.
#pragma once

#include <vector>

namespace paddock {

double Median(std::vector<double> values);

// By nearest rank, so it is always one of the values.
double Percentile(std::vector<double> values, double fraction);

// (max - min) / median.
double Spread(const std::vector<double>& values);

// The sample standard deviation over the median. Zero for one value.
double RelativeDeviation(const std::vector<double>& values);

}  // namespace paddock
