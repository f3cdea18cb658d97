#include "agent/probe/findings.h"

#include <fmt/core.h>

#include "agent/base/log.h"
#include "agent/runner/probe_page.h"
#include "proto/machine/thermal.h"
#include "proto/wire/gpu_overrides.h"

namespace paddock::agent {
namespace {

std::string EnergySource(const Sensors& sensors, v1::Backend backend) {
  const EnergyCounter* counter = sensors.CounterFor(backend);
  return counter != nullptr ? counter->source() : "";
}

std::string WebGpuFault(const v1::Report& report, const Browser& browser, const Sensors& sensors,
                        const Inspection& inspection) {
  if (!report.has_environment()) {
    return fmt::format(
        "{}; `probe --format json` has its log",
        report.has_page_failure() ? report.page_failure().message() : report.ending_detail());
  }
  const v1::PageEnvironment& environment = report.environment();
  if (!environment.webgpu_exposed()) {
    return fmt::format("it has no WebGPU; {}, or measure with backend = \"cpu\"",
                       browser.webgpu_fix());
  }
  const v1::GpuAdapter& adapter = environment.adapter();
  if (!environment.has_adapter() || adapter.software()) {
    return fmt::format("it finds {} WebGPU adapter; {}",
                       environment.has_adapter() ? "only a software" : "no",
                       inspection.adapter_fix);
  }
  if (std::string objection = sensors.object_to_adapter(adapter); !objection.empty()) {
    return objection;
  }
  if (HasShaderF16(adapter)) return "";
  return "its adapter lacks shader-f16, which llama.cpp needs; update the browser and the GPU's "
         "driver, or measure with backend = \"cpu\"";
}

std::optional<std::vector<std::string>> FindNeededOverrides(Device& device, Browser& browser,
                                                            const v1::PageEnvironment& given,
                                                            const std::filesystem::path& scratch,
                                                            const std::stop_token& stop) {
  if (browser.gpu_overrides().empty() || !given.has_adapter()) return std::vector<std::string>();
  const v1::Report stock = OpenProbePage(device, browser, /*stock=*/true, scratch, stop);
  if (!stock.has_environment()) return std::nullopt;
  return NeededOverrides(given, stock.environment());
}

void AdviseOnState(const v1::HardwareState& state, std::vector<std::string>& advice) {
  const auto advise_if = [&](bool applies, std::string_view line) {
    if (applies) advice.emplace_back(line);
  };
  const std::string& throttle = state.gpu_throttle().value();
  advise_if(state.charging().value() == "no", "rows will be flagged on_battery; plug it in");
  advise_if(state.low_power().value() == "yes",
            "rows will be flagged low_power; turn its low-power mode or profile off");
  advise_if(IsHot(ThermalOf(state)),
            "it is hot, so jobs will wait; let it cool, or give it more air");
  advise_if(state.other_gpu_processes().value() > 0,
            "WebGPU rows will be flagged gpu_shared; stop the other processes that use the GPU");
  advise_if(!throttle.empty() && throttle != "none" && throttle != "unknown",
            "WebGPU rows will be flagged gpu_throttled; check the GPU's cooling, power and clocks");
}

}  // namespace

Findings Examine(Device& device, const std::filesystem::path& scratch,
                 const std::stop_token& stop) {
  const v1::DeviceDescription description = device.description();
  const Sensors& sensors = device.sensors();
  Findings findings = {.description = description,
                       .state = sensors.read_state(),
                       .webgpu_energy = EnergySource(sensors, v1::BACKEND_WEBGPU),
                       .cpu_energy = EnergySource(sensors, v1::BACKEND_CPU),
                       .advice = {description.advice().begin(), description.advice().end()}};
  std::vector<std::string>& advice = findings.advice;
  const Inspection inspection = sensors.inspect();
  findings.raw = inspection.raw;
  advice.insert(advice.end(), inspection.advice.begin(), inspection.advice.end());
  AdviseOnState(findings.state, advice);

  for (const std::shared_ptr<Browser>& browser : device.runtimes().browsers) {
    const std::string name = browser->name();
    LogInfo(fmt::format("{}: starting {}", description.key(), name));
    const v1::Report report = OpenProbePage(device, *browser, /*stock=*/false, scratch, stop);
    BrowserFindings& found = findings.browsers.emplace_back();
    found.record = report.browser();
    found.webgpu_fault = WebGpuFault(report, *browser, sensors, inspection);
    for (const v1::InstalledBrowser& installed : description.browsers()) {
      if (installed.name() == name) found.record.set_version(installed.version());
    }
    if (report.has_environment()) {
      found.environment = report.environment();
      found.needed_overrides =
          FindNeededOverrides(device, *browser, report.environment(), scratch, stop);
    }
    if (!found.webgpu_fault.empty()) advice.push_back(name + ": " + found.webgpu_fault);
    if (found.environment && !found.environment->jspi_available()) {
      advice.push_back(name +
                       ": it has no JSPI, so jobs use the Asyncify build; JSPI came with Chrome "
                       "137, Firefox 153 and Safari 27");
    }
  }
  return findings;
}

}  // namespace paddock::agent
