#include "coordinator/import/objects/json_value.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/time/time.h>
#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "proto/base/text.h"

namespace paddock {

void JsonValue::Refuse(std::string_view wanted) const {
  place.Refuse(
      fmt::format("`{}` is {}, and must be {}", key, ValidUtf8(json.dump().substr(0, 60)), wanted));
}

std::string JsonValue::Text() const {
  if (json.is_structured()) Refuse("text");
  return json.is_string() ? json.get<std::string>() : json.dump();
}

double JsonValue::Number() const {
  double number = 0;
  if (json.is_number()) return json.get<double>();
  if (!json.is_string() || !absl::SimpleAtod(Text(), &number)) {
    Refuse("a number, with . as its decimal point");
  }
  return number;
}

std::uint64_t JsonValue::Count(double max) const {
  const double number = Number();
  if (!std::isfinite(number) || number < 0 || number > max || number != std::floor(number)) {
    Refuse("a whole number that is not negative");
  }
  return static_cast<std::uint64_t>(number);
}

bool JsonValue::Flag() const {
  bool flag = false;
  if (json.is_number() && (json == 0 || json == 1)) return json == 1;
  if (!absl::SimpleAtob(Text(), &flag)) Refuse("true or false");
  return flag;
}

WallTime JsonValue::Time() const {
  absl::Time time;
  const std::string text = absl::StrReplaceAll(Text(), {{" ", "T"}});
  if (!absl::ParseTime(absl::RFC3339_full, text, &time, nullptr) || time < absl::UnixEpoch() ||
      absl::ToCivilYear(time, absl::UTCTimeZone()).year() > 9999) {
    Refuse("a time with its zone, such as \"2026-03-01T12:00:00Z\"");
  }
  return WallTime(Duration(absl::ToUnixMillis(time)));
}

}  // namespace paddock
