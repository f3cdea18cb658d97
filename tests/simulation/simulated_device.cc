#include "tests/simulation/simulated_device.h"

#include "tests/coordinator/samples.h"

namespace paddock::simulation {

SimulatedDevice::SimulatedDevice(Stage& stage, const std::string& key, const std::string& name,
                                 DeviceFacts& facts)
    : stage_(&stage),
      facts_(&facts),
      description_(SampleDevice(1, stage.OneIn(3) ? "linux/small" : "linux/large").description) {
  description_.set_key(key);
  description_.set_name(name);
  description_.add_browsers()->set_name("firefox");
  if (stage.OneIn(5)) ToggleFirefox();
}

v1::Report SimulatedDevice::Measure(const v1::Job& job) {
  const v1::PageJob& page = job.page_job();
  std::vector<double> rates(page.runs());
  for (double& rate : rates) rate = stage_->Between(100'000, 110'000) / 1000.0;
  v1::Report report = SampleReport(rates);
  if (page.workload().name() == "consistency") {
    report = CheckReport(page.has_baseline() ? Pass::kForced : Pass::kOwnReference);
  }
  report.set_attempt_id(job.attempt_id());
  report.set_device_class(description_.device_class());
  *report.mutable_cooldown() = job.cooldown();
  report.set_ending(EndingOf(job));
  if (report.ending() == v1::ENDING_BROWSER_NOT_STARTED) {
    report.clear_runs();
  } else if (launched_arms_.emplace(job.campaign_key(), job.arm_index()).second) {
    report.mutable_caches()->Clear();
  }
  if (stage_->Strikes("a hot start", 25)) {
    report.mutable_state_before()->mutable_thermal()->set_value("serious");
  }
  return report;
}

v1::Ending SimulatedDevice::EndingOf(const v1::Job& job) {
  if (stage_->now() < broken_until_[job.browser()]) return v1::ENDING_BROWSER_NOT_STARTED;
  const Arm arm = {job.campaign_key(), job.arm_index()};
  if (stage_->Strikes("an arm that keeps failing", 60)) failing_arms_.insert(arm);
  if (failing_arms_.contains(arm)) return v1::ENDING_PAGE_DIED;
  if (stage_->Strikes("an arm that fails once", 30)) return v1::ENDING_TIMED_OUT;
  if (stage_->Strikes("a browser that exits", 15)) return v1::ENDING_BROWSER_EXITED;
  if (stage_->Strikes("a failed download", 20)) return v1::ENDING_FETCH_FAILED;
  return v1::ENDING_FINISHED;
}

void SimulatedDevice::ChangeHardware() {
  description_.set_device_class(description_.device_class() == "linux/small" ? "linux/large"
                                                                             : "linux/small");
  facts_->excuses.insert("hardware_changed");
}

void SimulatedDevice::ToggleFirefox() {
  if (description_.browsers_size() == 1) {
    description_.add_browsers()->set_name("firefox");
  } else {
    description_.mutable_browsers()->RemoveLast();
    facts_->excuses.insert("browser_missing");
  }
}

void SimulatedDevice::BreakABrowser() {
  const Instant mended =
      stage_->OneIn(3) ? Instant::max() : stage_->now() + stage_->Between(30s, 10min);
  broken_until_[stage_->OneIn(2) ? "chromium" : "firefox"] = mended;
}

}  // namespace paddock::simulation
