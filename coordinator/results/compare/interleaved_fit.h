#pragma once

#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "coordinator/results/compare/effect.h"

namespace paddock {

struct InterleavedFit {
  Effect effect;
  // Jobs of each side that were set aside as far too slow.
  int arm_outliers = 0;
  int baseline_outliers = 0;
};

// How a series came by its rounds.
struct Growth {
  // More are to come. This changes only what is kept for them.
  bool unfinished = false;
  // Their number depends on the results.
  bool open_ended = false;
  // Those results are of several devices together.
  bool shared = false;
};

// A series is fitted in parts. This keeps each part's fit, by all that went into it.
class InterleavedFitter {
 public:
  // The arm's effect on one device whose speed drifts, wanders or drops, and on which a job may
  // have been disturbed. Each side needs 3 samples. Empty unless the two sides were interleaved.
  std::optional<InterleavedFit> Fit(const std::vector<Sample>& arm,
                                    const std::vector<Sample>& baseline, Growth growth);

  // Those that no fit has needed since the last call.
  void ForgetUnused();
  // An estimate.
  [[nodiscard]] std::size_t bytes() const;

  // One job. It has no padding, so that its bytes can be a key.
  struct Point {
    double position;
    double log_merit;
    // 1 or 0.
    double of_arm;
  };

 private:
  struct Kept {
    InterleavedFit fit;
    bool used = true;
  };

  std::vector<InterleavedFit> FitParts(std::span<const Point> points);

  std::unordered_map<std::string, Kept> by_points_;
};

}  // namespace paddock
