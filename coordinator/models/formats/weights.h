// A model's weights by type, from which any format's facts follow.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "paddock/v1/campaign.pb.h"

namespace paddock {

struct WeightTally {
  std::map<std::string, std::uint64_t> count_by_type;
  // With their scales and zero points.
  std::uint64_t bytes = 0;

  [[nodiscard]] std::uint64_t count() const;
  // The type that has most. There must be some.
  [[nodiscard]] const std::string& commonest() const;
  // Its parameters, bits per weight and tensor types.
  [[nodiscard]] v1::ModelFacts Facts() const;
};

}  // namespace paddock
