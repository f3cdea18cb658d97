#include "agent/probe/findings.h"

#include <fmt/core.h>

#include "agent/base/log.h"
#include "agent/runner/probe_page.h"
#include "proto/wire/gpu_overrides.h"

namespace paddock::agent {
namespace {

std::string EnergySource(const Device& device, v1::Backend backend) {
  for (const auto& counter : device.energy_counters) {
    if (counter->Covers(backend)) return counter->source();
  }
  return "";
}

std::string HowToGetAnAdapter(const v1::DeviceDescription& device) {
  if (device.family() != "linux") return "update the browser and the system";
  if (device.hardware().gpus().empty()) return "there is no GPU, so measure with backend = \"cpu\"";
  if (device.hardware().gpus(0).starts_with("NVIDIA")) {
    return "install the Vulkan part of NVIDIA's driver (nvidia-vulkan-icd on Debian, "
           "libnvidia-gl-VERSION on Ubuntu), or start the container with "
           "NVIDIA_DRIVER_CAPABILITIES=all";
  }
  return "install the packages mesa-vulkan-drivers and libvulkan1";
}

std::string HowToGetWebGpu(const v1::DeviceDescription& device, const std::string& browser) {
  if (browser != "safari") return "update it";
  if (device.family() == "iphone") return "update to iOS 26 or later";
  return "update to macOS 26 or later, as even Safari 26 has none on an older system";
}

std::string WebGpuFault(const Device& device, const v1::Report& report) {
  const v1::PageEnvironment& environment = report.environment();
  if (!environment.webgpu_exposed()) {
    return fmt::format("it has no WebGPU; {}, or measure with backend = \"cpu\"",
                       HowToGetWebGpu(device.description, report.browser().name()));
  }
  const v1::GpuAdapter& adapter = environment.adapter();
  if (!environment.has_adapter() || adapter.software()) {
    return fmt::format("it finds {} WebGPU adapter; {}",
                       environment.has_adapter() ? "only a software" : "no",
                       HowToGetAnAdapter(device.description));
  }
  if (std::string objection = device.object_to_adapter(adapter); !objection.empty()) {
    return objection;
  }
  if (HasShaderF16(adapter)) return "";
  return "its adapter lacks shader-f16, which llama.cpp needs; update the browser and the GPU's "
         "driver, or measure with backend = \"cpu\"";
}

BrowserFindings Interpret(const Device& device, const v1::Report& report) {
  if (report.has_environment()) {
    return {.record = report.browser(),
            .environment = report.environment(),
            .webgpu_fault = WebGpuFault(device, report)};
  }
  const std::string& what =
      report.has_page_failure() ? report.page_failure().message() : report.ending_detail();
  return {.record = report.browser(),
          .webgpu_fault = fmt::format("{}; `probe --format json` has its log", what)};
}

std::optional<std::vector<std::string>> FindNeededOverrides(Browser& browser,
                                                            const v1::PageEnvironment& given,
                                                            Site& site,
                                                            const std::filesystem::path& scratch,
                                                            const std::stop_token& stop) {
  if (browser.gpu_overrides().empty() || !given.has_adapter()) return std::vector<std::string>();
  const v1::Report stock = OpenProbePage(browser, /*stock=*/true, site, scratch, stop);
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
  advise_if(state.thermal().value() == "serious" || state.thermal().value() == "critical",
            "it is hot, so jobs will wait; let it cool, or give it more air");
  advise_if(state.other_gpu_processes().value() > 0,
            "WebGPU rows will be flagged gpu_shared; stop the other processes that use the GPU");
  advise_if(!throttle.empty() && throttle != "none" && throttle != "unknown",
            "WebGPU rows will be flagged gpu_throttled; check the GPU's cooling, power and clocks");
}

}  // namespace

Findings Examine(const Device& device, Site& site, const std::filesystem::path& scratch,
                 const std::stop_token& stop) {
  const v1::DeviceDescription& description = device.description;
  Findings findings = {.description = description,
                       .state = device.read_state(),
                       .webgpu_energy = EnergySource(device, v1::BACKEND_WEBGPU),
                       .cpu_energy = EnergySource(device, v1::BACKEND_CPU),
                       .advice = {description.advice().begin(), description.advice().end()}};
  std::vector<std::string>& advice = findings.advice;
  const Inspection inspection = device.inspect();
  findings.raw = inspection.raw;
  advice.insert(advice.end(), inspection.advice.begin(), inspection.advice.end());
  AdviseOnState(findings.state, advice);
  if (device.browsers.empty() && description.key() == "host") {
    advice.emplace_back(
        "it has no browser; install Chromium, Chrome or Firefox, or name one in PADDOCK_CHROMIUM, "
        "PADDOCK_CHROME or PADDOCK_FIREFOX");
  }

  for (const std::shared_ptr<Browser>& browser : device.browsers) {
    const std::string name = browser->name();
    LogInfo(fmt::format("{}: starting {}", description.key(), name));
    BrowserFindings& found = findings.browsers.emplace_back(
        Interpret(device, OpenProbePage(*browser, /*stock=*/false, site, scratch, stop)));
    for (const v1::InstalledBrowser& installed : description.browsers()) {
      if (installed.name() == name) found.record.set_version(installed.version());
    }
    if (found.environment) {
      found.needed_overrides =
          FindNeededOverrides(*browser, *found.environment, site, scratch, stop);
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
