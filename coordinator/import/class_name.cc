#include "coordinator/import/class_name.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <re2/re2.h>

#include <nlohmann/json.hpp>

#include "proto/wire/digest.h"

namespace paddock {

std::string ClassPart(const std::string& name) {
  static const RE2 kGaps(R"((\((r|tm)\)|[^\pL\pN])+)");
  static const RE2 kEnds("^-|-$");
  std::string part = absl::StrReplaceAll(absl::AsciiStrToLower(name), {{"+", "plus"}});
  RE2::GlobalReplace(&part, kGaps, "-");
  RE2::GlobalReplace(&part, kEnds, "");
  return part;
}

std::string UnitPart(const nlohmann::json& marks) {
  constexpr std::size_t kDigits = 6;
  return "unit-" + Sha256Hex(marks.dump()).substr(0, kDigits);
}

}  // namespace paddock
