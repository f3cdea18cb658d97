#include "coordinator/cli/commands/listing_options.h"

#include <array>

#include "coordinator/cli/views/terminal.h"

namespace paddock {
namespace {

using FilterList = google::protobuf::RepeatedPtrField<std::string>;

struct FilterOption {
  const char* name;
  const char* about;
  // Commas separate them, as none can hold one.
  bool takes_words = false;
  // Null for a filter of devices or of campaigns alone.
  FilterList* (v1::RowFilter::*list)() = nullptr;
};

constexpr auto kFilterOptions = std::to_array<FilterOption>({
    {"--class", "Only this device class", false, &v1::RowFilter::mutable_device_classes},
    {"--arm", "Only this arm", false, &v1::RowFilter::mutable_arms},
    {"--workload", "Only this workload", false, &v1::RowFilter::mutable_workloads},
    {"--regime", "Only warm, cold, first_ever or unknown", true, &v1::RowFilter::mutable_regimes},
    {"--device", "Only this device", false, &v1::RowFilter::mutable_devices},
    {"--status", "Only ok, failed or not_run", true, &v1::RowFilter::mutable_statuses},
    {"--model", "Only this model", false, &v1::RowFilter::mutable_models},
    {"--quant", "Only these quantizations", true, &v1::RowFilter::mutable_quants},
    {"--browser", "Only these browsers", true, &v1::RowFilter::mutable_browsers},
    {"--backend", "Only these backends", true, &v1::RowFilter::mutable_backends},
    {"--engine", "Only these engines", true, &v1::RowFilter::mutable_engines},
    {"--cause", "Only these causes of failure", true, &v1::RowFilter::mutable_error_causes},
    {"--label", "Only devices that have each label given"},
    {"--name", "Only campaigns of this name"},
    {"--state", "Only these states", true},
});

const FilterOption& FilterNamed(const std::string& name) {
  return *std::ranges::find(kFilterOptions, name, &FilterOption::name);
}

}  // namespace

std::vector<Parameter> WithListingOptions(std::vector<Parameter> own,
                                          const std::vector<std::string>& filters) {
  for (const std::string& name : filters) {
    const FilterOption& filter = FilterNamed(name);
    own.push_back({.name = name,
                   .about = filter.about,
                   .value = filter.takes_words ? "LIST" : "TEXT",
                   .repeats = true,
                   .of_listing = true});
  }
  own.push_back({.name = "--sort",
                 .about = "Order by these fields, such as state,name or decode:desc",
                 .value = "LIST",
                 .repeats = true,
                 .of_listing = true});
  return own;
}

std::vector<std::string> FigureFilters(const std::vector<std::string>& more) {
  std::vector<std::string> names = {"--class",   "--arm",     "--workload", "--model", "--quant",
                                    "--browser", "--backend", "--engine",   "--cause"};
  names.insert(names.end(), more.begin(), more.end());
  return names;
}

std::vector<std::string> FilterValues(const Invocation& call, const std::string& name) {
  if (!call.Takes(name)) return {};
  return FilterNamed(name).takes_words ? call.Items(name) : call.Texts(name);
}

v1::RowFilter RowFilterOf(const Invocation& call) {
  v1::RowFilter filter;
  for (const FilterOption& option : kFilterOptions) {
    if (option.list == nullptr) continue;
    for (const std::string& value : FilterValues(call, option.name)) {
      *(filter.*option.list)()->Add() = value;
    }
  }
  return filter;
}

void SayIfFiltersMatchNothing(const Invocation& call, bool is_empty) {
  const auto is_given = [&](const FilterOption& option) {
    return !FilterValues(call, option.name).empty();
  };
  if (is_empty && std::ranges::any_of(kFilterOptions, is_given)) {
    Say("Nothing matches. A filter takes a whole value, as --format json spells it.");
  }
}

}  // namespace paddock
