// Campaigns, devices and reports for tests to vary.
#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "coordinator/campaign/spec/campaign_file.h"
#include "coordinator/campaign/strategies/placement.h"
#include "proto/base/error.h"
#include "proto/base/random_id.h"
#include "proto/wire/digest.h"

namespace paddock {

// Arms "A", "B", … each with a model of its own, pinned as a lab would. `options` is TOML.
inline v1::Campaign SampleCampaign(int arms, const std::string& options = "",
                                   const std::string& backend = "cpu") {
  std::string text = options;
  for (int arm = 0; arm < arms; ++arm) {
    text += fmt::format("\n[[arm]]\nname = '{0}'\nmodel = '{0}.gguf'\nbackend = '{1}'",
                        static_cast<char>('A' + arm), backend);
  }
  v1::Campaign campaign = ParseCampaign("sample.toml", text).campaign;
  campaign.set_key(RandomId());
  for (v1::Model& model : *campaign.mutable_models()) {
    v1::Artifact& file = *model.add_files();
    file.set_name(model.reference());
    file.set_sha256(Sha256Hex(model.reference()));
    file.set_size_bytes(1000);
  }
  v1::EngineBuild& build = *campaign.mutable_engines(0)->add_builds();
  build.mutable_bundle()->set_sha256("bundle");
  build.mutable_manifest()->set_variant("jspi");
  return campaign;
}

inline LabDevice SampleDevice(DeviceId id = 1, const std::string& device_class = "linux/sample") {
  LabDevice device = {.id = id, .name = fmt::format("device-{}", id), .online = true};
  device.description.set_key("host");
  device.description.set_name(device.name);
  device.description.set_family("linux");
  device.description.set_device_class(device_class);
  device.description.add_browsers()->set_name("chromium");
  return device;
}

// A good report with one run at each of these decode rates, on a real GPU where that matters.
inline v1::Report SampleReport(const std::vector<double>& rates = {50, 100, 100, 100}) {
  v1::Report report;
  report.set_ending(v1::ENDING_FINISHED);
  report.mutable_caches()->set_earlier_launches(1);
  report.mutable_caches()->set_earlier_launches_with_a_run(1);
  report.mutable_browser()->set_version("150");
  report.mutable_environment()->mutable_adapter()->set_vendor("nvidia");
  report.mutable_engine()->set_bundle_sha256("bundle");
  report.mutable_engine()->set_engine_version("v1");
  report.mutable_engine()->set_variant("jspi");
  report.mutable_engine()->set_build_config("Release");
  report.mutable_model()->set_layers(3);
  report.mutable_model()->set_gpu_layers(3);
  report.mutable_model()->mutable_prompt_token_ids()->Resize(10, 7);
  for (const double rate : rates) {
    v1::Run& run = *report.add_runs();
    run.set_n_eval(127);
    run.set_t_eval_ms(127'000 / rate);
    run.set_n_p_eval(10);
    run.set_t_p_eval_ms(20);
    run.set_gpu_submissions(500);
  }
  return report;
}

// A good report of a consistency check over tokens 0 to 127, with the GPU wrong at these positions.
inline v1::Report CheckReport(Pass pass, const std::vector<int>& wrong = {}) {
  v1::Report report = SampleReport(std::vector<double>(RoleOf(pass).forced ? 0 : 1, 100));
  for (int token = 0; token < 128; ++token) {
    if (!RoleOf(pass).forced) {
      report.mutable_runs(0)->add_token_ids(token);
      continue;
    }
    const bool agrees = std::ranges::count(wrong, token) == 0;
    report.mutable_baseline()->set_device("device-1");
    report.mutable_baseline()->add_token_ids(token);
    report.mutable_forced_decoding()->add_top_token_ids(agrees ? token : 999);
    report.mutable_forced_decoding()->add_margins(agrees ? 0 : 0.25);
    report.mutable_forced_decoding()->add_logit_deviations(0.5);
    report.mutable_forced_decoding()->set_gpu_submissions(500);
  }
  return report;
}

// All of a job's runs at one rate.
inline v1::Report ReportAt(double rate) { return SampleReport(std::vector(4, rate)); }

inline v1::Report FailedReport(v1::Ending ending) {
  v1::Report report;
  report.set_ending(ending);
  report.set_ending_detail("it went wrong");
  return report;
}

// The Error that `action` throws. The test fails if there is none.
inline Error ErrorOf(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error;
  }
  ADD_FAILURE() << "no error was thrown";
  return {ErrorCode::kInternal, ""};
}

}  // namespace paddock
