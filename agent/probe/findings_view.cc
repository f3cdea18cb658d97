#include "agent/probe/findings_view.h"

#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <utility>

#include "proto/base/csv_cell.h"
#include "proto/base/output.h"
#include "proto/base/text.h"
#include "proto/base/text_table.h"
#include "proto/wire/gpu_overrides.h"

namespace paddock::agent {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::size_t kLogBytes = 4000;
// The rest of a row is nested.
constexpr std::array kCsvFields = {"device",
                                   "name",
                                   "family",
                                   "device_class",
                                   "charging",
                                   "low_power",
                                   "thermal",
                                   "temperature_c",
                                   "battery_percent",
                                   "gpu_power_w",
                                   "other_gpu_processes",
                                   "gpu_throttle",
                                   "browsers",
                                   "advice"};

// A reading or a gauge. A gauge that is not known has no value.
struct StateLine {
  const char* name;
  Json value;
  std::string source;
};

StateLine LineOf(const char* name, const v1::Reading& reading) {
  return {name, reading.value().empty() ? "unknown" : reading.value(), reading.source()};
}

StateLine LineOf(const char* name, const v1::Gauge& gauge) {
  return {name, gauge.has_value() ? Json(gauge.value()) : Json(), gauge.source()};
}

std::vector<StateLine> LinesOf(const v1::HardwareState& state) {
  return {LineOf("charging", state.charging()),
          LineOf("low_power", state.low_power()),
          LineOf("thermal", state.thermal()),
          LineOf("temperature_c", state.temperature_c()),
          LineOf("battery_percent", state.battery_percent()),
          LineOf("gpu_power_w", state.gpu_power_w()),
          LineOf("other_gpu_processes", state.other_gpu_processes()),
          LineOf("gpu_throttle", state.gpu_throttle())};
}

std::string TextOf(const Json& value) {
  if (value.is_null()) return "unknown";
  return value.is_number() ? fmt::format("{:g}", value.get<double>()) : value.get<std::string>();
}

std::string NameOf(const BrowserFindings& browser) {
  const v1::BrowserRecord& record = browser.record;
  return record.name() + (record.version().empty() ? "" : " ") + record.version();
}

std::vector<std::string> BrowserNames(const Findings& device) {
  std::vector<std::string> names;
  names.reserve(device.browsers.size());
  for (const BrowserFindings& browser : device.browsers) names.push_back(NameOf(browser));
  return names;
}

template <typename Strings>
std::vector<std::string> ListOf(const Strings& strings) {
  return {strings.begin(), strings.end()};
}

Json BrowserJson(const BrowserFindings& browser) {
  Json json = {{"name", browser.record.name()},
               {"version", browser.record.version()},
               {"webgpu_ready", browser.webgpu_fault.empty()}};
  if (const auto& environment = browser.environment) {
    const v1::GpuAdapter& adapter = environment->adapter();
    json["webgpu"] = environment->webgpu_exposed();
    json["shader_f16"] = HasShaderF16(adapter);
    json["jspi"] = environment->jspi_available();
    if (environment->has_adapter()) {
      json["adapter"] = {{"vendor", adapter.vendor()},
                         {"architecture", adapter.architecture()},
                         {"device", adapter.device()},
                         {"description", adapter.description()},
                         {"software", adapter.software()},
                         {"max_buffer_bytes", adapter.max_buffer_bytes()},
                         {"features", ListOf(adapter.features())}};
    }
    json["cross_origin_isolated"] = environment->cross_origin_isolated();
    json["user_agent"] = environment->user_agent();
  }
  if (browser.needed_overrides) json["gpu_overrides"] = *browser.needed_overrides;
  const std::string& log = browser.record.log();
  json["arguments"] = ListOf(browser.record.arguments());
  json["log"] = ValidUtf8(log.substr(log.size() - std::min(log.size(), kLogBytes)));
  return json;
}

Json RowOf(const Findings& device) {
  const v1::DeviceDescription& description = device.description;
  Json row = {{"device", description.key()},
              {"name", description.name()},
              {"family", description.family()},
              {"device_class", description.device_class()}};
  Json sources = Json::object();
  for (const StateLine& line : LinesOf(device.state)) {
    if (!line.value.is_null()) row[line.name] = line.value;
    if (!line.source.empty()) sources[line.name] = line.source;
  }
  if (!device.webgpu_energy.empty()) sources["webgpu_energy"] = device.webgpu_energy;
  if (!device.cpu_energy.empty()) sources["cpu_energy"] = device.cpu_energy;
  row["browsers"] = Json::array();
  for (const BrowserFindings& browser : device.browsers) {
    row["browsers"].push_back(BrowserJson(browser));
  }
  row["sources"] = sources;
  row["advice"] = device.advice;
  row["raw"] = device.raw;
  row["agent_version"] = PADDOCK_VERSION;
  return row;
}

// File names and tools' output need not be UTF-8.
std::string JsonLine(const Findings& device) {
  return SafeOnTerminal(RowOf(device).dump(-1, ' ', false, Json::error_handler_t::replace));
}

std::string CsvLine(const Findings& device) {
  Json row = RowOf(device);
  row["browsers"] = absl::StrJoin(BrowserNames(device), ";");
  row["advice"] = absl::StrJoin(device.advice, " | ");
  return absl::StrJoin(kCsvFields, ",", [&](std::string* out, const char* field) {
    const Json& value = row[field];
    if (!value.is_null()) *out += value.is_number() ? TextOf(value) : CsvText(TextOf(value));
  });
}

std::string AdapterName(const v1::PageEnvironment& environment) {
  if (!environment.has_adapter()) return "none";
  const v1::GpuAdapter& adapter = environment.adapter();
  std::vector<std::string> words = {adapter.vendor(), adapter.architecture(), adapter.device(),
                                    adapter.description()};
  std::erase(words, "");
  if (words.empty()) words.emplace_back("unnamed");
  if (adapter.software()) words.emplace_back("(software)");
  return absl::StrJoin(words, " ");
}

std::string OverridesText(const BrowserFindings& browser) {
  if (!browser.needed_overrides) return "unknown";
  return browser.needed_overrides->empty() ? "none"
                                           : absl::StrJoin(*browser.needed_overrides, ", ");
}

std::string RenderBrowsers(const Findings& device, Format format) {
  const auto say = [](bool yes) { return yes ? "yes" : "no"; };
  TextTable table(
      {"browser", "WebGPU adapter", "shader-f16", "JSPI", "ready for WebGPU", "overrides needed"});
  for (const BrowserFindings& browser : device.browsers) {
    const auto& seen = browser.environment;
    table.Add({NameOf(browser), seen ? AdapterName(*seen) : "unknown",
               seen ? say(HasShaderF16(seen->adapter())) : "unknown",
               seen ? say(seen->jspi_available()) : "unknown", say(browser.webgpu_fault.empty()),
               OverridesText(browser)});
  }
  return table.Render(format);
}

std::string RenderDetails(const Findings& device, Format format) {
  TextTable table({"reading", "value", "source"});
  for (const StateLine& line : LinesOf(device.state)) {
    // One that this kind of device never has comes with no source.
    if (!line.source.empty()) table.Add({line.name, TextOf(line.value), line.source});
  }
  for (const auto& [name, source] :
       {std::pair{"webgpu_energy", device.webgpu_energy}, {"cpu_energy", device.cpu_energy}}) {
    table.Add({name, source.empty() ? "no counter" : "counter", source});
  }
  std::string text = fmt::format("\n{}{}\n\n{}", format == Format::kMarkdown ? "### " : "",
                                 Escaped(device.description.name(), format), table.Render(format));
  if (!device.browsers.empty()) text += "\n" + RenderBrowsers(device, format);
  if (!device.advice.empty()) text += "\n";
  for (const std::string& line : device.advice) text += "- " + Escaped(line, format) + "\n";
  return text;
}

std::string RenderForPeople(const std::vector<Findings>& devices, Format format) {
  TextTable table({"device", "class", "charging", "low power", "thermal", "browsers"});
  std::string details;
  for (const Findings& device : devices) {
    const Json row = RowOf(device);
    table.Add({device.description.name(), device.description.device_class(),
               TextOf(row["charging"]), TextOf(row["low_power"]), TextOf(row["thermal"]),
               device.browsers.empty() ? "none" : absl::StrJoin(BrowserNames(device), ", ")});
    details += RenderDetails(device, format);
  }
  return table.Render(format) + details;
}

}  // namespace

std::string RenderFindings(const std::vector<Findings>& devices, Format format) {
  if (IsForPeople(format)) return RenderForPeople(devices, format);
  std::vector<std::string> lines;
  if (format == Format::kCsv) lines.push_back(absl::StrJoin(kCsvFields, ","));
  for (const Findings& device : devices) {
    lines.push_back(format == Format::kCsv ? CsvLine(device) : JsonLine(device));
  }
  if (format == Format::kJson) return fmt::format("[\n{}\n]\n", absl::StrJoin(lines, ",\n"));
  return absl::StrJoin(lines, "\n") + "\n";
}

}  // namespace paddock::agent
