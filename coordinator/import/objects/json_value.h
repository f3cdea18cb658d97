#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

#include "coordinator/campaign/spec/settings.h"

namespace paddock {

// One field of an imported record, which a data frame may have turned into another type on its way.
// Each getter throws kInvalidArgument, with the key, for a value of the wrong kind.
struct JsonValue {
  const nlohmann::json& json;
  std::string_view key;
  const Place& place;

  [[noreturn]] void Refuse(std::string_view wanted) const;
  [[nodiscard]] std::string Text() const;
  [[nodiscard]] double Number() const;
  [[nodiscard]] std::uint64_t Count(double max) const;
  [[nodiscard]] bool Flag() const;
  [[nodiscard]] WallTime Time() const;
};

}  // namespace paddock
