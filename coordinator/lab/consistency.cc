#include "coordinator/lab/consistency.h"

#include <algorithm>

#include "coordinator/analysis/subject.h"
#include "coordinator/campaign/campaign_file.h"
#include "coordinator/campaign/lookup.h"
#include "coordinator/store/baseline_store.h"
#include "coordinator/store/report_store.h"

namespace paddock {
namespace {

// Always text, since after random token ids nearly every choice is a near tie.
v1::Workload CheckWorkload(const v1::Campaign& campaign) {
  const auto text = std::ranges::find_if(campaign.workloads(), &v1::Workload::has_prompt);
  v1::Workload workload;
  workload.set_name("consistency");
  workload.set_prompt(text != campaign.workloads().end() ? text->prompt() : kUsualPrompt);
  workload.set_max_tokens(campaign.consistency_tokens());
  return workload;
}

v1::Subject CheckSubject(const v1::Campaign& campaign, const v1::DeviceDescription& device,
                         const Job& job, const v1::Report& report) {
  return SubjectOf(campaign, ArmAt(campaign, job.arm), CheckWorkload(campaign), device, report);
}

}  // namespace

const char* PrepareCheck(Database& database, const LaneContext& context, const Job& job,
                         v1::Job& message) {
  if (job.pass == Pass::kTimed) return nullptr;
  const Job* timed = context.lane.LastMeasured(job.arm);
  if (timed == nullptr) return not_run::kNothingToCheck;
  const v1::Subject subject =
      CheckSubject(context.campaign, context.device, job,
                   store::LoadReport(database, timed->attempt_id, /*late=*/false).value());

  v1::PageJob& page = *message.mutable_page_job();
  *page.mutable_workload() = CheckWorkload(context.campaign);
  auto& builds = *page.mutable_engine_builds();
  const auto others = std::ranges::remove_if(builds, [&](const v1::EngineBuild& build) {
    return build.bundle().sha256() != subject.engine_sha256();
  });
  builds.erase(others.begin(), builds.end());
  const auto is_uncheckable = [](const v1::EngineBuild& build) {
    return build.manifest().no_forced_decoding() || build.manifest().tuned_kernels();
  };
  if (std::ranges::any_of(builds, is_uncheckable)) return not_run::kNothingToCheck;

  if (job.pass == Pass::kBaseline) {
    page.set_backend(v1::BACKEND_CPU);
    page.set_runs(1);
    return store::FindBaseline(database, subject) ? not_run::kBaselineCached : nullptr;
  }
  const std::optional<v1::Baseline> baseline = store::FindNearestBaseline(database, subject);
  if (!baseline) return not_run::kNoBaseline;
  *page.mutable_baseline() = *baseline;
  page.set_runs(0);
  return nullptr;
}

void KeepBaseline(Database& database, const v1::Campaign& campaign,
                  const v1::DeviceDescription& device, const std::string& device_name,
                  const Job& job, const v1::Report& report) {
  v1::Baseline baseline;
  *baseline.mutable_token_ids() = report.runs(0).token_ids();
  baseline.set_attempt_id(report.attempt_id());
  baseline.set_device(device_name);
  store::AddBaseline(database, CheckSubject(campaign, device, job, report), baseline);
}

}  // namespace paddock
