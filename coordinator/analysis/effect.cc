#include "coordinator/analysis/effect.h"

#include <Eigen/Core>
#include <Eigen/LU>
#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/statistics/univariate_statistics.hpp>
#include <cmath>
#include <numeric>

namespace paddock {
namespace {

using boost::math::statistics::mean;
using boost::math::statistics::sample_variance;

constexpr double kAlpha = 0.05;
// No clock is finer than this share of a run, so rounds that agree exactly prove no more.
constexpr double kLeastVariance = 1e-4 * 1e-4;

struct Point {
  double position;
  double log_rate;
  bool of_arm;
};

// Two of one side may meet where the leader changes, as in A B B A, but never three.
bool AreInterleaved(const std::vector<Point>& points) {
  for (std::size_t i = 1; i < points.size(); ++i) {
    if (points[i].position == points[i - 1].position) return false;
    if (i > 1 && points[i].of_arm == points[i - 1].of_arm &&
        points[i].of_arm == points[i - 2].of_arm) {
      return false;
    }
  }
  return true;
}

// The sum of two independent estimates, with Satterthwaite's degrees of freedom.
Effect Sum(const Effect& one, const Effect& other) {
  const double variance = one.variance + other.variance;
  const auto weight = [](const Effect& part) {
    return part.variance * part.variance / part.degrees_of_freedom;
  };
  return {.log_ratio = one.log_ratio + other.log_ratio,
          .variance = variance,
          .degrees_of_freedom = variance * variance / (weight(one) + weight(other))};
}

Effect MeanLogRate(const std::vector<Sample>& samples, double sign) {
  std::vector<double> logs(samples.size());
  std::ranges::transform(samples, logs.begin(),
                         [](const Sample& sample) { return std::log(sample.rate); });
  const auto count = static_cast<double>(logs.size());
  return {.log_ratio = sign * mean(logs),
          .variance = std::max(sample_variance(logs), kLeastVariance) / count,
          .degrees_of_freedom = count - 1};
}

}  // namespace

double Effect::HalfWidth() const {
  return quantile(boost::math::students_t(degrees_of_freedom), 1 - (kAlpha / 2)) *
         std::sqrt(variance);
}

double Effect::PValue() const {
  return 2 * cdf(boost::math::students_t(degrees_of_freedom),
                 -std::abs(log_ratio) / std::sqrt(variance));
}

std::optional<Effect> EffectUnderDrift(const std::vector<Sample>& arm,
                                       const std::vector<Sample>& baseline) {
  std::vector<Point> points;
  points.reserve(arm.size() + baseline.size());
  for (const Sample& sample : arm) points.push_back({sample.position, std::log(sample.rate), true});
  for (const Sample& sample : baseline) {
    points.push_back({sample.position, std::log(sample.rate), false});
  }
  std::ranges::sort(points, {}, &Point::position);
  if (!AreInterleaved(points)) return std::nullopt;

  const auto terms = [&](const Point& point) {
    const double span = points.back().position - points.front().position;
    const double time = ((point.position - points.front().position) / span) - 0.5;
    return Eigen::Vector4d(point.of_arm ? 1 : 0, 1, time, time * time);
  };
  Eigen::Matrix4d normal = Eigen::Matrix4d::Zero();
  Eigen::Vector4d moments = Eigen::Vector4d::Zero();
  for (const Point& point : points) {
    normal += terms(point) * terms(point).transpose();
    moments += terms(point) * point.log_rate;
  }
  const Eigen::Matrix4d inverse = normal.inverse();
  const Eigen::Vector4d fit = inverse * moments;
  double squares = 0;
  for (const Point& point : points) squares += std::pow(point.log_rate - terms(point).dot(fit), 2);

  const auto freedom = static_cast<double>(std::ssize(points) - fit.size());
  const double variance = std::max(squares / freedom, kLeastVariance) * inverse(0, 0);
  if (!std::isnormal(variance) || variance < 0) return std::nullopt;
  return Effect{.log_ratio = fit(0), .variance = variance, .degrees_of_freedom = freedom};
}

Effect EffectAcrossCampaigns(const std::vector<Sample>& arm, const std::vector<Sample>& baseline) {
  return Sum(MeanLogRate(arm, 1), MeanLogRate(baseline, -1));
}

Effect PoolDevices(const std::vector<Effect>& effects) {
  const auto count = static_cast<double>(effects.size());
  Effect within = std::accumulate(effects.begin() + 1, effects.end(), effects.front(), Sum);
  within.log_ratio /= count;
  within.variance /= count * count;
  if (effects.size() == 1) return within;

  // The devices differ by what their own noise doesn't explain.
  std::vector<double> log_ratios(effects.size());
  std::ranges::transform(effects, log_ratios.begin(), &Effect::log_ratio);
  const Effect scatter = {.log_ratio = within.log_ratio,
                          .variance = sample_variance(log_ratios) / count,
                          .degrees_of_freedom = count - 1};
  const Effect pooled = Sum(within, {.variance = std::max(0.0, scatter.variance - within.variance),
                                     .degrees_of_freedom = count - 1});
  // That is too narrow where a few devices agree by chance, and their scatter alone never is. But
  // the scatter of two, at 12.7 standard errors, would hide a plain 10% regression on both.
  return effects.size() > 2 && scatter.HalfWidth() > pooled.HalfWidth() ? scatter : pooled;
}

std::vector<bool> SurvivesHolm(const std::vector<double>& p_values) {
  std::vector<std::size_t> order(p_values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t index) { return p_values[index]; });
  std::vector<bool> survives(p_values.size());
  for (std::size_t rank = 0; rank < order.size(); ++rank) {
    if (p_values[order[rank]] > kAlpha / static_cast<double>(order.size() - rank)) break;
    survives[order[rank]] = true;
  }
  return survives;
}

}  // namespace paddock
