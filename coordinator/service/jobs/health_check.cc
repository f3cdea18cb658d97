#include "coordinator/service/jobs/health_check.h"

#include "coordinator/results/diagnosis/diagnosis.h"
#include "coordinator/service/jobs/job_message.h"

namespace paddock {

v1::CampaignFile HealthCheckFile() {
  v1::CampaignFile file;
  file.set_name("health-check.toml");
  file.set_content(R"(
mode = "support"
cooldown = "0s"
timeout = "2m"
matrix = { model = "synthetic:tiny/Q8_0", backend = "cpu" }
workload = { prompt_tokens = 2, max_tokens = 2 }
)");
  return file;
}

v1::Job HealthCheckJob(const v1::Campaign& pinned, const v1::DeviceDescription& device,
                       const std::string& browser, v1::Backend backend,
                       const std::string& attempt_id) {
  v1::Job message = LoneJobMessage(pinned, device, Job(), attempt_id);
  message.set_browser(browser);
  message.mutable_page_job()->set_backend(backend);
  return message;
}

std::string FaultInHealthCheck(const v1::Campaign& pinned, const v1::Report& report) {
  const std::optional<Diagnosis> diagnosis = Diagnose(pinned, Job(), report);
  // A page that says why it can't go on, for want of a GPU say, shows that the lab's part works.
  if (!diagnosis || (report.ending() == v1::ENDING_PAGE_FAILED && !diagnosis->lab_fault)) return "";
  return diagnosis->Line();
}

}  // namespace paddock
