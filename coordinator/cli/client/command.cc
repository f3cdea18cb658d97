#include "coordinator/cli/client/command.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <utility>

#include "proto/base/error.h"
#include "proto/base/quantities.h"
#include "proto/base/text.h"

namespace paddock {

Parameter FormatOption(const std::string& usual) {
  return {.name = "--format",
          .about = "How to print the rows",
          .choices = {"table", "json", "jsonl", "csv", "md"},
          .usual = usual};
}

Parameter CampaignArgument() {
  return {.name = "CAMPAIGN",
          .about = "An id, a name, or NAME~1 for the one before (default: newest)"};
}

Parameter ReasonOption() {
  return {.name = "--reason", .about = "Why, for others and for the audit log", .value = "TEXT"};
}

Parameter SetOption() {
  return {.name = "--set",
          .about = "Give a key of the campaign file this value, whatever the file says",
          .value = "KEY=VALUE",
          .repeats = true};
}

Parameter ThresholdOption() {
  return {.name = "--threshold",
          .about = "How much worse is a regression (default: the campaign's, or 5%)",
          .value = "PERCENT"};
}

Parameter MetricOption() {
  return {.name = "--metric",
          .about =
              "What to compare, such as ttft_ms or memory (default: the campaign's, or "
              "decode and prefill)",
          .value = "LIST",
          .repeats = true};
}

Parameter RegimeOption() {
  return {.name = "--regime",
          .about = "The runs that a check looks at (default: the campaign's, or warm)",
          .choices = {"warm", "cold"}};
}

Parameter DetachOption() {
  return {.name = "--detach", .about = "Leave it to `paddock serve`, and print its id"};
}

Invocation::Invocation(LabFolder folder, Values values)
    : folder_(std::move(folder)), values_(std::move(values)) {}

Format Invocation::format() const {
  const std::map<std::string, Format> formats = {{"table", Format::kTable},
                                                 {"json", Format::kJson},
                                                 {"jsonl", Format::kJsonLines},
                                                 {"csv", Format::kCsv},
                                                 {"md", Format::kMarkdown}};
  return formats.at(Text("--format"));
}

std::string Invocation::Text(const std::string& name) const {
  return Has(name) ? Texts(name).front() : "";
}

std::filesystem::path Invocation::Path(const std::string& name) const {
  return Has(name) ? Paths(name).front() : "";
}

std::vector<std::string> Invocation::Texts(const std::string& name) const {
  for (const std::string& text : values_.at(name)) {
    if (ValidUtf8(text) != text) throw Error(ErrorCode::kInvalidArgument, name + " is not UTF-8");
  }
  return values_.at(name);
}

std::vector<std::string> Invocation::Items(const std::string& name) const {
  std::vector<std::string> items;
  for (const std::string& list : Texts(name)) {
    for (const auto item : absl::StrSplit(list, ',')) items.emplace_back(item);
  }
  return items;
}

const std::vector<std::string>& Invocation::Paths(const std::string& name) const {
  return values_.at(name);
}

std::int32_t Invocation::Number(const std::string& name, std::int32_t least,
                                std::int32_t most) const {
  std::int32_t number = 0;
  if (absl::SimpleAtoi(Text(name), &number) && number >= least && number <= most) return number;
  throw Error(ErrorCode::kInvalidArgument,
              fmt::format("{} takes a whole number from {} to {}", name, least, most));
}

std::chrono::seconds Invocation::Time(const std::string& name, std::chrono::seconds least,
                                      std::chrono::days most) const {
  if (const std::optional<Duration> time = ParseDuration(Text(name));
      time && *time >= least && *time <= most) {
    return std::chrono::ceil<std::chrono::seconds>(*time);
  }
  throw Error(ErrorCode::kInvalidArgument,
              fmt::format("{} takes a time from {}s to {}d, such as 90m, 24h or 30d", name,
                          least.count(), most.count()));
}

double Invocation::Fraction(const std::string& name) const {
  if (const std::optional<double> fraction = ParsePercent(Text(name))) return *fraction;
  throw Error(ErrorCode::kInvalidArgument, name + " takes a percentage under 100, such as 5%");
}

}  // namespace paddock
