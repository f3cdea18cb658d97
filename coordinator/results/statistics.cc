#include "coordinator/results/statistics.h"

#include <algorithm>
#include <boost/math/statistics/univariate_statistics.hpp>
#include <cmath>

namespace paddock {

double Median(std::vector<double> values) { return boost::math::statistics::median(values); }

double Percentile(std::vector<double> values, double fraction) {
  std::ranges::sort(values);
  const double rank = std::ceil(fraction * static_cast<double>(values.size()));
  return values.at(static_cast<std::size_t>(std::max(rank, 1.0)) - 1);
}

double Spread(const std::vector<double>& values) {
  const auto [min, max] = std::ranges::minmax(values);
  return (max - min) / Median(values);
}

double RelativeDeviation(const std::vector<double>& values) {
  if (values.size() < 2) return 0;
  return std::sqrt(boost::math::statistics::sample_variance(values)) / Median(values);
}

}  // namespace paddock
