// Six rounds can't tell which disturbance a device had. So each account of them is fitted by
// generalised least squares, and the fits are averaged by how well each explains the rounds.
// docs/reference/comparing.md describes the method, and docs/benchmarks.md how well it does.
#include "coordinator/results/compare/interleaved_fit.h"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <span>

namespace paddock {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

// A longer series is fitted in parts of at least this many jobs, each with its own disturbances.
constexpr std::size_t kJobsInPart = 12;

// In a series of this many parts, a new round moves most of their edges. But six rounds on, the
// edges are nearly all back where they were.
constexpr std::size_t kPartsThatRecur = 12;

// In a shorter series, one job is too large a share to set aside.
constexpr Index kFewestJobsForOutlier = 8;
// Setting aside a job that is slower than this is told to the caller.
constexpr double kGrossOutlier = -0.15;

// A random walk of the level: the variance of a step over that of a job's noise, and its chance.
struct Walk {
  double variance;
  double chance;
};
constexpr std::array<Walk, 3> kWalks = {{{0, 0.6}, {0.3, 0.25}, {2, 0.15}}};

// Prior odds of each kind of event, whose size is anywhere in a range of log rates.
constexpr double kOddsOfEachOutlier = 0.03;
constexpr double kOddsOfStep = 0.1;
constexpr double kOddsOfDecay = 0.6;
constexpr double kRangeOfSizes = 0.6;
constexpr std::array<double, 3> kDecayRates = {2, 5, 12};

// Real noise can favour every other job for a while, and no fit tells that from the arm. It gets
// a variance of up to 3 times the fit's own, and up to this.
constexpr double kAlternationTimesVariance = 3;
constexpr double kAlternationVariance = 0.0125 * 0.0125;
// Weighing the accounts by the same rounds makes their noise look a little smaller than it is.
constexpr double kSelectionFactor = 1.05;
// One device's open-ended rounds tend to stop just when its noise looks small. Several devices know
// theirs better.
constexpr double kOpenEndedFactor = 1.3;

using Point = InterleavedFitter::Point;

// An account has at most two events, of different kinds. So an arm that is slow in two rounds out
// of six is never taken for unlucky.
enum class Kind : std::uint8_t { kOutlierOfArm, kOutlierOfBaseline, kChangeOfLevel };

struct Event {
  Kind kind;
  double log_density;
  VectorXd shape;
  bool falls_only = false;
};

// A job may be oddly fast, but not beside a change of level: that account would also fit an arm
// that is slow in its last two rounds.
bool CanHaveSize(const Event& event, double size, bool beside_change_of_level) {
  if (event.kind == Kind::kChangeOfLevel) return !event.falls_only || size >= 0;
  return !beside_change_of_level || size <= 0;
}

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

// `time` runs from 0 to 1.
std::vector<Event> PossibleEvents(const VectorXd& of_arm, const VectorXd& time) {
  const Index jobs = time.size();
  const auto density = [](double odds) { return std::log(odds / kRangeOfSizes); };
  std::vector<Event> events;
  for (Index job = 0; job < jobs; ++job) {
    if (jobs >= kFewestJobsForOutlier) {
      events.push_back({of_arm(job) > 0 ? Kind::kOutlierOfArm : Kind::kOutlierOfBaseline,
                        density(kOddsOfEachOutlier), VectorXd::Unit(jobs, job)});
    }
    if (job < 2 || job == jobs - 1) continue;
    events.push_back({Kind::kChangeOfLevel, density(kOddsOfStep / static_cast<double>(jobs - 3)),
                      (time.array() >= time(job)).cast<double>()});
  }
  // In a short series, a quick rise would be one slow job under another name.
  for (const double rate : kDecayRates) {
    events.push_back({Kind::kChangeOfLevel, density(kOddsOfDecay / kDecayRates.size()),
                      (-rate * time).array().exp(), jobs < kFewestJobsForOutlier});
  }
  return events;
}

// A term that is not in a fit yet: its products with itself and with the log rates, once the fit's
// terms are taken out of both, and how much of it the fit would put down to the arm.
struct Term {
  double square;
  double with_rates;
  double as_arm;

  [[nodiscard]] double Size() const { return with_rates / square; }
};

struct Fit {
  double log_ratio;
  // The ratio's variance over that of a job's noise.
  double leverage;
  double residual_squares;
  int degrees_of_freedom;
  // Of the account, but for what its residuals add.
  double log_weight;
  // By Kind, whether it has a gross outlier.
  std::array<bool, 2> sets_aside{};

  void Note(const Event& event, double size) {
    if (event.kind == Kind::kChangeOfLevel) return;
    sets_aside.at(static_cast<std::size_t>(event.kind)) = size < kGrossOutlier;
  }

  [[nodiscard]] bool CanTake(const Term& term) const {
    return degrees_of_freedom > 2 && term.square > 1e-9;
  }

  [[nodiscard]] Fit With(const Term& term, const Event& event) const {
    const double size = term.Size();
    return {.log_ratio = log_ratio - (term.as_arm * size),
            .leverage = leverage + (term.as_arm * term.as_arm / term.square),
            .residual_squares = std::max(residual_squares - (term.with_rates * size), 0.0),
            .degrees_of_freedom = degrees_of_freedom - 1,
            .log_weight = log_weight + event.log_density - (std::log(term.square) / 2)};
  }
};

// `columns` are the arm, a constant and the time; then each event; and last the log rates.
void AddFits(const MatrixXd& columns, const std::vector<Event>& events, const Walk& walk,
             std::vector<Fit>& fits) {
  const Index jobs = columns.rows();
  const VectorXd steps = columns.col(2) * (walk.variance * static_cast<double>(jobs - 1));
  const Eigen::LLT<MatrixXd> noise(
      MatrixXd::Identity(jobs, jobs) +
      steps.replicate(1, jobs).cwiseMin(steps.transpose().replicate(jobs, 1)));
  const MatrixXd whitened = noise.matrixL().solve(columns);
  const MatrixXd products = whitened.transpose() * whitened;
  const Index rates = std::ssize(events);
  const Eigen::LLT<MatrixXd> fixed(products.topLeftCorner(3, 3));
  const MatrixXd crossed = products.topRightCorner(3, rates + 1);
  const MatrixXd explained = fixed.solve(crossed);
  const MatrixXd left =
      products.bottomRightCorner(rates + 1, rates + 1) - (crossed.transpose() * explained);

  const Fit plain = {.log_ratio = explained(0, rates),
                     .leverage = fixed.solve(MatrixXd::Identity(3, 3))(0, 0),
                     .residual_squares = std::max(left(rates, rates), 0.0),
                     .degrees_of_freedom = static_cast<int>(jobs) - 3,
                     .log_weight = std::log(walk.chance / noise.matrixLLT().diagonal().prod() /
                                            fixed.matrixLLT().diagonal().prod())};
  fits.push_back(plain);
  for (Index first = 0; first < rates; ++first) {
    const Term term = {left(first, first), left(first, rates), explained(0, first)};
    if (!plain.CanTake(term)) continue;
    Fit with_first = plain.With(term, events[first]);
    with_first.Note(events[first], term.Size());
    if (CanHaveSize(events[first], term.Size(), false)) fits.push_back(with_first);
    for (Index second = 0; second < first; ++second) {
      if (events[second].kind == events[first].kind) continue;
      const double shared = left(first, second) / term.square;
      const Term next = {left(second, second) - (shared * left(first, second)),
                         left(second, rates) - (shared * term.with_rates),
                         explained(0, second) - (shared * term.as_arm)};
      if (!with_first.CanTake(next)) continue;
      const double first_size = term.Size() - (shared * next.Size());
      if (!CanHaveSize(events[first], first_size, events[second].kind == Kind::kChangeOfLevel) ||
          !CanHaveSize(events[second], next.Size(), events[first].kind == Kind::kChangeOfLevel)) {
        continue;
      }
      Fit& with_both = fits.emplace_back(with_first.With(next, events[second]));
      with_both.Note(events[first], first_size);
      with_both.Note(events[second], next.Size());
    }
  }
}

// By marginal likelihood, with Jeffreys' prior on the noise.
InterleavedFit Average(const std::vector<Fit>& fits) {
  std::array<double, 2 * kJobsInPart> log_gamma{};
  for (std::size_t freedom = 1; freedom < log_gamma.size(); ++freedom) {
    log_gamma.at(freedom) = std::log(std::tgamma(static_cast<double>(freedom) / 2));
  }
  const Index count = std::ssize(fits);
  Eigen::ArrayXd weights(count);
  Eigen::ArrayXd ratios(count);
  Eigen::ArrayXd variances(count);
  Eigen::ArrayXd freedoms(count);
  for (Index index = 0; index < count; ++index) {
    const Fit& fit = fits[index];
    const double freedom = freedoms(index) = fit.degrees_of_freedom;
    const double squares = fit.residual_squares + (freedom * kLeastVariance);
    weights(index) = fit.log_weight + log_gamma.at(fit.degrees_of_freedom) -
                     (freedom / 2 * std::log(std::numbers::pi * squares));
    ratios(index) = fit.log_ratio;
    variances(index) = fit.leverage * squares / freedom;
  }
  weights = (weights - weights.maxCoeff()).exp();
  weights /= weights.sum();
  const double ratio = (weights * ratios).sum();
  const auto likely_outliers = [&](Kind kind) {
    double chance = 0;
    for (Index index = 0; index < count; ++index) {
      if (fits[index].sets_aside.at(static_cast<std::size_t>(kind))) chance += weights(index);
    }
    return chance > 0.5 ? 1 : 0;
  };
  const double variance = (weights * (variances + (ratios - ratio).square())).sum();
  return {.effect = {.log_ratio = ratio,
                     .variance = kSelectionFactor * variance,
                     .degrees_of_freedom = (weights * freedoms).sum()},
          .arm_outliers = likely_outliers(Kind::kOutlierOfArm),
          .baseline_outliers = likely_outliers(Kind::kOutlierOfBaseline)};
}

Effect WithAlternation(Effect effect) {
  const double scaled = kAlternationTimesVariance * effect.variance;
  const double added = 1 / ((1 / scaled) + (1 / kAlternationVariance));
  // As in Satterthwaite's rule: only a part of the sum rests on the estimate of the noise.
  const double estimated = (effect.variance + (added * added / scaled)) / (effect.variance + added);
  effect.variance += added;
  effect.degrees_of_freedom /= estimated * estimated;
  return effect;
}

// A noisy stretch would otherwise keep the rounds going long after it has passed. A part's own
// variance is too rough to be its whole weight, so it is averaged with that of all.
Effect WeighedByNoise(const std::vector<Effect>& parts) {
  const double usual = MeanEffect(parts).variance * static_cast<double>(parts.size());
  std::vector<double> weights(parts.size());
  std::ranges::transform(parts, weights.begin(),
                         [&](const Effect& part) { return 1 / (part.variance + usual); });
  return WeightedEffect(parts, weights);
}

InterleavedFit FitPart(std::span<const Point> points) {
  const Index jobs = std::ssize(points);
  VectorXd of_arm(jobs);
  VectorXd time(jobs);
  VectorXd log_rates(jobs);
  for (Index job = 0; job < jobs; ++job) {
    const Point& point = points[job];
    of_arm(job) = point.of_arm;
    time(job) = (point.position - points.front().position) /
                (points.back().position - points.front().position);
    log_rates(job) = point.log_merit - points.front().log_merit;
  }
  const std::vector<Event> events = PossibleEvents(of_arm, time);
  MatrixXd columns(jobs, std::ssize(events) + 4);
  columns.leftCols(3) << of_arm, VectorXd::Ones(jobs), time;
  for (Index event = 0; event < std::ssize(events); ++event) {
    columns.col(3 + event) = events[event].shape;
  }
  columns.rightCols(1) = log_rates;

  std::vector<Fit> fits;
  for (const Walk& walk : kWalks) AddFits(columns, events, walk, fits);
  return Average(fits);
}

}  // namespace

std::optional<InterleavedFit> InterleavedFitter::Fit(const std::vector<Sample>& arm,
                                                     const std::vector<Sample>& baseline,
                                                     Growth growth) {
  std::vector<Point> points;
  points.reserve(arm.size() + baseline.size());
  for (const Sample& sample : arm) points.push_back({sample.position, std::log(sample.merit), 1});
  for (const Sample& sample : baseline) {
    points.push_back({sample.position, std::log(sample.merit), 0});
  }
  std::ranges::stable_sort(points, {}, &Point::position);
  if (!AreInterleaved(points)) return std::nullopt;

  InterleavedFit whole;
  std::vector<Effect> effects;
  for (InterleavedFit& fit : FitParts(points)) {
    if (growth.open_ended && !growth.shared) fit.effect.variance *= kOpenEndedFactor;
    effects.push_back(WithAlternation(fit.effect));
    whole.arm_outliers += fit.arm_outliers;
    whole.baseline_outliers += fit.baseline_outliers;
  }
  whole.effect = growth.open_ended ? WeighedByNoise(effects) : MeanEffect(effects);
  if (growth.open_ended) whole.effect.open_rounds = static_cast<double>(arm.size());
  // The parts that the last five rounds had are those that the next five will need.
  if (growth.unfinished && effects.size() >= kPartsThatRecur) {
    for (std::size_t fewer = 2; fewer < kJobsInPart; fewer += 2) {
      FitParts(std::span(points).first(points.size() - fewer));
    }
  }
  return std::isnormal(whole.effect.variance) ? std::optional(whole) : std::nullopt;
}

std::vector<InterleavedFit> InterleavedFitter::FitParts(std::span<const Point> points) {
  const std::size_t parts = std::max<std::size_t>(points.size() / kJobsInPart, 1);
  std::vector<InterleavedFit> fits;
  std::string key;
  for (std::size_t number = 0; number < parts; ++number) {
    const std::size_t start = number * points.size() / parts;
    const std::size_t end = (number + 1) * points.size() / parts;
    const std::span<const Point> part = points.subspan(start, end - start);
    key.assign(reinterpret_cast<const char*>(part.data()), part.size_bytes());
    auto kept = by_points_.find(key);
    if (kept == by_points_.end()) kept = by_points_.emplace(key, Kept{FitPart(part)}).first;
    kept->second.used = true;
    fits.push_back(kept->second.fit);
  }
  return fits;
}

void InterleavedFitter::ForgetUnused() {
  std::erase_if(by_points_, [](const auto& kept) { return !kept.second.used; });
  for (auto& [points, kept] : by_points_) kept.used = false;
}

std::size_t InterleavedFitter::bytes() const {
  return by_points_.size() * ((kJobsInPart * sizeof(Point)) + (4 * sizeof(Kept)));
}

}  // namespace paddock
