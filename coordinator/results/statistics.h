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

// Of Student's t: the value that is exceeded with this chance, and the chance of exceeding one.
double StudentQuantile(double degrees_of_freedom, double chance_above);
double StudentTail(double degrees_of_freedom, double value);

// Where results are looked at after every round, what the look after this many may risk, as a share
// of what the first may. It falls fast enough for the risks of all looks to have a bounded sum.
double ShareOfRisk(double rounds);

// How far the 95% interval of the median of these rounds reaches either way, as a fraction, where
// they went on until it was narrow. It needs 3, which are positive and in the order run.
double PrecisionOf(const std::vector<double>& rounds);

}  // namespace paddock
