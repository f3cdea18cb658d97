#pragma once

#include <optional>
#include <string>

#include "paddock/v1/engine.pb.h"

namespace paddock::agent {

// A hardware counter of energy. It is read at the two ends of a span, and never in between.
class EnergyCounter {
 public:
  virtual ~EnergyCounter() = default;

  // Its name, and what it measures.
  [[nodiscard]] virtual std::string source() const = 0;
  // Whether it measures the chip that does a run's work on this backend.
  [[nodiscard]] virtual bool Covers(v1::Backend backend) const = 0;

  virtual void Start() = 0;
  // Nothing where a reading failed, or can't be relied on.
  virtual std::optional<double> JoulesSinceStart() = 0;
};

}  // namespace paddock::agent
