#pragma once

#include <absl/strings/ascii.h>

#include <cmath>
#include <cstdint>
#include <limits>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "coordinator/import/objects/json_value.h"

namespace paddock {

// An object of webgpu-bench or llama-bench, where what is not known is null, "" or "unknown", or
// left out. Each getter throws kInvalidArgument for a value of the wrong kind.
struct LenientObject {
  const nlohmann::json& json;
  const Place& place;

  [[nodiscard]] std::optional<JsonValue> Find(const char* key) const {
    const auto found = json.find(key);
    if (found == json.end() || found->is_null()) return std::nullopt;
    if (const auto* text = found->get_ptr<const std::string*>();
        text != nullptr && (text->empty() || *text == "unknown")) {
      return std::nullopt;
    }
    return JsonValue{.json = *found, .key = key, .place = place};
  }

  // It has no fields where it is not given.
  [[nodiscard]] LenientObject Object(const char* key) const {
    static const nlohmann::json kNone = nlohmann::json::object();
    const auto value = Find(key);
    if (value && !value->json.is_object()) value->Refuse("an object, in { }, or null");
    return {.json = value ? value->json : kNone, .place = place};
  }

  [[nodiscard]] std::string Text(const char* key) const {
    const auto value = Find(key);
    return value ? std::string(absl::StripAsciiWhitespace(value->Text())) : "";
  }

  [[nodiscard]] std::optional<std::uint32_t> Count(const char* key) const {
    const auto value = Find(key);
    if (!value) return std::nullopt;
    return value->Count(std::numeric_limits<std::int32_t>::max());
  }

  // For a size, time or rate, where zero is one more way to say unknown.
  [[nodiscard]] std::optional<double> Positive(const char* key) const {
    const auto value = Find(key);
    const double number = value ? value->Number() : 0;
    return std::isfinite(number) && number > 0 ? std::optional(number) : std::nullopt;
  }
};

}  // namespace paddock
