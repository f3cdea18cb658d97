#include "coordinator/import/objects/csv_columns.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "paddock/v1/results.pb.h"
#include "proto/base/csv_cell.h"
#include "proto/base/text.h"

namespace paddock {
namespace {

using google::protobuf::FieldDescriptor;

// So that "Device class" and "device_class" are one name.
std::string Letters(std::string name) {
  std::erase_if(name, [](char character) { return !absl::ascii_isalnum(character); });
  return absl::AsciiStrToLower(name);
}

const FieldDescriptor* RunField(const std::string& heading) {
  static const auto kByLetters = [] {
    std::map<std::string, const FieldDescriptor*> fields;
    for (const auto* type : {v1::RunRecord::descriptor(), v1::Subject::descriptor()}) {
      for (int index = 0; index < type->field_count(); ++index) {
        fields.emplace(Letters(std::string(type->field(index)->name())), type->field(index));
      }
    }
    return fields;
  }();
  const auto found = kByLetters.find(Letters(heading));
  return found == kByLetters.end() ? nullptr : found->second;
}

bool IsOfLlamaBench(const std::vector<std::string>& header) {
  const auto has = [&](const char* name) { return std::ranges::count(header, name, Letters) > 0; };
  return !has("arm") && (has("avgts") || has("modelfilename"));
}

bool IsNumber(const FieldDescriptor& field) {
  return field.cpp_type() == FieldDescriptor::CPPTYPE_DOUBLE ||
         field.cpp_type() == FieldDescriptor::CPPTYPE_UINT32 ||
         field.cpp_type() == FieldDescriptor::CPPTYPE_UINT64;
}

// As data frames write a missing number.
bool IsMissing(const std::string& cell) {
  static const RE2 kMissing("(?i)#?n/?a|null|none");
  return RE2::FullMatch(cell, kMissing);
}

// A commit such as 1234e56 comes back from a spreadsheet as 1.23E+59.
void RequireUnspoiled(const std::string& name, const std::string& cell, const Place& place) {
  static const std::set<std::string> kNames = {"arm",          "attempt_id", "build_commit",
                                               "campaign_key", "device",     "engine_version"};
  static const RE2 kScientific(R"(\d([.,]\d+)?E\+\d\d+)");
  if (!kNames.contains(name) || !RE2::FullMatch(cell, kScientific)) return;
  place.Refuse(
      fmt::format("`{}` is {}, which a spreadsheet has made of a name; import the original file, "
                  "or open that column as text",
                  name, cell));
}

}  // namespace

bool IsCsvHeader(const std::vector<std::string>& cells) {
  constexpr int kFewestFields = 3;
  return std::ranges::count_if(cells, RunField) >= kFewestFields ||
         (IsOfLlamaBench(cells) && std::ssize(cells) >= kFewestFields);
}

CsvColumns::CsvColumns(const std::vector<std::string>& header, const Place& place)
    : of_llama_bench_(IsOfLlamaBench(header)) {
  std::set<std::string> names;
  for (const std::string& heading : header) {
    Column column = {.name = std::string(absl::StripAsciiWhitespace(heading))};
    if (column.name.empty()) {
      column.name = fmt::format("column {}", columns_.size() + 1);
    } else if (of_llama_bench_) {
      column.name =
          absl::StrReplaceAll(absl::AsciiStrToLower(column.name), {{" ", "_"}, {"-", "_"}});
      column.is_number = column.name.ends_with("_ts") || column.name.ends_with("_ns") ||
                         column.name.starts_with("n_") || column.name == "model_size" ||
                         column.name == "model_n_params";
    } else if (const FieldDescriptor* field = RunField(heading)) {
      column = {.name = std::string(field->has_json_name() ? field->json_name() : field->name()),
                .is_number = IsNumber(*field)};
    }
    if (!names.insert(column.name).second) {
      place.Refuse(fmt::format("two columns are named `{}`; remove or rename one",
                               ValidUtf8(column.name.substr(0, 60))));
    }
    columns_.push_back(std::move(column));
  }
}

nlohmann::json CsvColumns::ObjectOf(std::vector<std::string> row, const Place& place) {
  while (row.size() > columns_.size() && row.back().empty()) row.pop_back();
  if (row.size() != columns_.size()) {
    place.Refuse(fmt::format(
        "the header has {} cells, and this row {}; {}", columns_.size(), row.size(),
        row.size() < columns_.size() ? "it may be cut short, or be other output"
                                     : "put quotes around a cell that holds the separator"));
  }
  nlohmann::json object = nlohmann::json::object();
  for (std::size_t index = 0; index < row.size(); ++index) {
    const Column& column = columns_[index];
    if (row[index].empty()) continue;
    std::string cell = std::move(row[index]);
    if (!of_llama_bench_) cell = Unguarded(std::move(cell));
    if (column.is_number) {
      absl::StripAsciiWhitespace(&cell);
      if (cell.empty() || IsMissing(cell)) continue;
      ReadDecimalMark(column, cell, place);
    } else {
      RequireUnspoiled(column.name, cell, place);
    }
    object[column.name] = std::move(cell);
  }
  return object;
}

void CsvColumns::ReadDecimalMark(const Column& column, std::string& cell, const Place& place) {
  static const RE2 kFraction(R"(-?\d*[.,]\d+([eE][-+]?\d+)?)");
  static const RE2 kThousands(R"(-?[1-9]\d{0,2},\d{3})");
  const std::size_t mark = cell.find_first_of(".,");
  if (mark == std::string::npos || !RE2::FullMatch(cell, kFraction)) return;
  const bool comma = cell[mark] == ',';
  if (std::optional<Number>& first = comma ? with_comma_ : with_point_; !first) {
    first = {.text = fmt::format("`{}` is {:.40}", column.name, cell), .place = place};
  }
  if (with_comma_ && with_point_) {
    const Number& earlier = comma ? *with_point_ : *with_comma_;
    place.Refuse(fmt::format(
        "`{}` is {:.40}, and in line {} {}; write all numbers with one decimal mark, and with "
        "nothing between thousands",
        column.name, cell, earlier.place.line, earlier.text));
  }
  if (comma && !RE2::FullMatch(cell, kThousands)) comma_is_decimal_ = true;
  cell[mark] = '.';
}

void CsvColumns::RequireClearNumbers() const {
  if (!with_comma_ || comma_is_decimal_) return;
  with_comma_->place.Refuse(with_comma_->text +
                            ", where the comma may mark decimals or thousands; write numbers with "
                            "a decimal point, and with nothing between thousands");
}

}  // namespace paddock
