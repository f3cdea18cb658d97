#include "coordinator/results/metrics/metrics.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "proto/base/error.h"
#include "proto/base/quantities.h"
#include "proto/base/spelling.h"

namespace paddock {
namespace {

using google::protobuf::FieldDescriptor;

// Looked up once, since every run is read through these.
template <typename Message, const char* Metric::* kField = &Metric::name>
const FieldDescriptor* FieldOf(const Metric& metric) {
  static const auto kFields = [] {
    std::array<const FieldDescriptor*, kMetrics.size()> fields{};
    std::ranges::transform(kMetrics, fields.begin(), [](const Metric& each) {
      return each.*kField == nullptr ? nullptr
                                     : Message::descriptor()->FindFieldByName(each.*kField);
    });
    return fields;
  }();
  return kFields.at(metric.index());
}

template <typename Message>
std::optional<double> ReadNumber(const Message& message, const FieldDescriptor* field) {
  const auto& reflection = *Message::GetReflection();
  if (field == nullptr || !reflection.HasField(message, field)) return std::nullopt;
  return field->cpp_type() == FieldDescriptor::CPPTYPE_UINT64
             ? static_cast<double>(reflection.GetUInt64(message, field))
             : reflection.GetDouble(message, field);
}

void WriteNumber(double value, const FieldDescriptor* field, v1::ResultRow& row) {
  if (field == nullptr) return;
  const auto& reflection = *v1::ResultRow::GetReflection();
  if (field->cpp_type() == FieldDescriptor::CPPTYPE_UINT64) {
    reflection.SetUInt64(&row, field, static_cast<std::uint64_t>(value));
  } else {
    reflection.SetDouble(&row, field, value);
  }
}

}  // namespace

std::optional<double> Metric::Of(const v1::RunRecord& record) const {
  return ReadNumber(record, FieldOf<v1::RunRecord>(*this));
}

std::optional<double> Metric::Of(const v1::ResultRow& row) const {
  return ReadNumber(row, FieldOf<v1::ResultRow>(*this));
}

void Metric::Clear(v1::RunRecord& record) const {
  v1::RunRecord::GetReflection()->ClearField(&record, FieldOf<v1::RunRecord>(*this));
}

void Metric::Set(double value, v1::ResultRow& row) const {
  WriteNumber(value, FieldOf<v1::ResultRow>(*this), row);
}

std::optional<double> Metric::SpreadOf(const v1::ResultRow& row) const {
  return ReadNumber(row, FieldOf<v1::ResultRow, &Metric::spread_field>(*this));
}

void Metric::SetSpread(double spread, v1::ResultRow& row) const {
  WriteNumber(spread, FieldOf<v1::ResultRow, &Metric::spread_field>(*this), row);
}

MetricList UsualMetrics() {
  MetricList usual;
  for (const Metric& metric : kMetrics) {
    if (metric.compared == Verdicts::kByDefault) usual.push_back(&metric);
  }
  return usual;
}

const Metric* MetricNamed(std::string_view name) {
  const auto* found = std::ranges::find(kMetrics, name, &Metric::name);
  return found == kMetrics.end() ? nullptr : found;
}

const Metric& ByOwnCounter(const Metric& rate) {
  return *MetricNamed(std::string("engine_") + rate.name);
}

std::vector<std::string_view> MetricNames(Verdicts least) {
  std::vector<std::string_view> names;
  for (const Metric& metric : kMetrics) {
    if (metric.compared >= least) names.emplace_back(metric.name);
  }
  return names;
}

std::vector<std::string_view> BudgetNames() {
  std::vector<std::string_view> names = MetricNames(Verdicts::kOnRequest);
  for (const Metric& metric : kMetrics) {
    if (metric.combine == Combine::kOfCheck) names.emplace_back(metric.name);
  }
  return names;
}

MetricList ChooseMetrics(const std::vector<std::string>& words, Verdicts least) {
  MetricList chosen;
  for (const std::string& typed : words) {
    const std::string word = absl::AsciiStrToLower(absl::StripAsciiWhitespace(typed));
    const auto* found = std::ranges::find_if(kMetrics, [&](const Metric& metric) {
      return word == metric.name || word == metric.short_name;
    });
    if (found == kMetrics.end()) {
      throw Error(ErrorCode::kInvalidArgument,
                  fmt::format("there is no metric \"{:.60}\"; {}", word,
                              SuggestSpelling(word, MetricNames(least))));
    }
    if (found->compared < least) {
      throw Error(ErrorCode::kInvalidArgument,
                  fmt::format("{} {}, so it is never compared", found->name,
                              found->combine == Combine::kOfCheck
                                  ? "has no rounds, and its own interval in `paddock results`"
                                  : "explains a figure and is not one"));
    }
    if (std::ranges::count(chosen, found) == 0) chosen.push_back(found);
  }
  return chosen;
}

std::string FormatFigure(const Metric& metric, double figure) {
  if (std::string_view(metric.unit) == "bytes") return FormatSize(std::llround(figure));
  if (std::string_view(metric.unit) == "share") return fmt::format("{:.0f}%", 100 * figure);
  if (figure > 0 && figure < 1) return fmt::format("{:#.3g}", figure);
  return fmt::format("{:.{}f}", figure, figure < 10 ? 2 : 1);
}

std::string FormatWithUnit(const Metric& metric, double figure) {
  const std::string text = FormatFigure(metric, figure);
  const std::string_view unit = metric.unit;
  return unit == "bytes" || unit == "share" || unit.empty() ? text : text + " " + metric.unit;
}

}  // namespace paddock
