#include "coordinator/service/jobs/job_message.h"

#include <algorithm>
#include <set>
#include <vector>

#include "coordinator/campaign/spec/check_plan.h"
#include "coordinator/campaign/spec/formatted_prompt.h"
#include "coordinator/campaign/spec/host_arms.h"
#include "coordinator/campaign/spec/job_timeout.h"
#include "coordinator/campaign/spec/lookup.h"
#include "coordinator/campaign/spec/modes.h"
#include "coordinator/campaign/spec/offered_builds.h"
#include "coordinator/scheduler/lease.h"
#include "proto/wire/own_files.h"

namespace paddock {
namespace {

// With an automatic cooldown, which is for those who are waiting.
constexpr std::chrono::seconds kShortQuietPatience{5};

std::vector<const v1::EngineBuild*> BuildsFor(const v1::Campaign& campaign, const Job& job) {
  if (!RunsOtherEngine(job.pass)) return OfferedBuilds(campaign, ArmAt(campaign, job.arm));
  if (RoleOf(job.pass).reference == Reference::kNative) return {};
  return ReferenceBuilds(campaign, job.pass);
}

// The job's files that come from the lab.
std::vector<const v1::Artifact*> FilesOf(const v1::Campaign& campaign, const Job& job) {
  std::vector<const v1::Artifact*> files;
  const v1::Model& model = ModelOfPass(campaign, ArmAt(campaign, job.arm), job.pass);
  if (model.hub_urls().empty()) {
    for (const v1::Artifact& file : model.files()) files.push_back(&file);
  }
  for (const v1::EngineBuild* build : BuildsFor(campaign, job)) {
    for (const v1::Artifact& file : build->bundle().files()) files.push_back(&file);
  }
  return files;
}

void SetRuntime(const v1::Campaign& campaign, const v1::DeviceDescription& device, const Job& job,
                v1::Job& message) {
  const v1::Arm& arm = ArmAt(campaign, job.arm);
  const PassRole role = RoleOf(job.pass);
  v1::PageJob& page = *message.mutable_page_job();
  page.set_backend(role.run_by_reference ? v1::BACKEND_CPU : BackendOn(campaign, arm, device));
  page.set_threads(role.run_by_reference ? 1 : arm.threads());
  const OptionValues options =
      role.run_by_reference ? ReferenceOptions(campaign, arm, device, job.pass) : OptionsOf(arm);
  page.mutable_options()->insert(options.begin(), options.end());
  const std::uint32_t cores = std::max(device.hardware().cpu_threads() / 2, 1U);
  if (job.pass == Pass::kBuiltInQualityReference) {
    for (const v1::EngineBuild& build : page.engine_builds()) {
      page.set_threads(std::max(page.threads(), std::min(cores, MaxThreads(&build))));
    }
  }
  if (role.run_by_reference && role.reference == Reference::kNative) {
    message.set_host_engine(kNativeEngine);
    page.set_threads(cores);
  } else if (!role.run_by_reference && RunsOnHost(campaign, arm)) {
    message.set_host_engine(EngineOf(campaign, arm).name());
  } else {
    message.set_browser(BrowserOf(RunsOnHost(campaign, arm) ? v1::Arm() : arm, device));
    *message.mutable_harness() = campaign.harness();
    message.set_stock_browser(campaign.stock_browser());
  }
}

v1::PageJob PageJobOf(const v1::Campaign& campaign, const Job& job) {
  const v1::Arm& arm = ArmAt(campaign, job.arm);
  v1::PageJob page;
  for (const v1::EngineBuild* build : BuildsFor(campaign, job)) {
    // The page reads none of these, and each connection's TLS buffers grow with its messages.
    v1::EngineManifest& manifest = *(*page.add_engine_builds() = *build).mutable_manifest();
    manifest.clear_integration();
    manifest.clear_options();
    manifest.clear_toolchain();
    manifest.clear_formats();
  }
  page.set_allow_software_gpu(campaign.allow_software_gpu());
  const v1::Model& model = ModelOfPass(campaign, arm, job.pass);
  for (int index = 0; index < model.files_size(); ++index) {
    v1::ModelLocation& location = *page.add_model_files();
    *location.mutable_file() = model.files(index);
    if (!model.hub_urls().empty()) location.set_hub_url(model.hub_urls(index));
  }
  *page.mutable_workload() = WorkloadAt(campaign, job.workload);
  page.set_formatted_prompt(PinnedPrompt(ModelOf(campaign, arm), page.workload()));
  page.set_runs(campaign.runs());
  return page;
}

}  // namespace

v1::Job JobMessage(const v1::Campaign& campaign, const v1::DeviceDescription& device,
                   const DeviceQueue& queue, const Job& job) {
  v1::Job message;
  message.set_attempt_id(job.attempt_id);
  message.set_device_key(device.key());
  *message.mutable_page_job() = PageJobOf(campaign, job);
  SetRuntime(campaign, device, job, message);
  if (job.pass == Pass::kTimed) {
    *message.mutable_cooldown() = campaign.cooldown();
    message.set_auto_cooldown(campaign.auto_cooldown());
    // A sweep's speeds are never compared, so they are not worth the wait.
    if (ModeOf(campaign).compares_speeds) {
      *message.mutable_thermal_patience() = ToProto(kThermalPatience);
      *message.mutable_quiet_patience() =
          campaign.auto_cooldown() ? ToProto(kShortQuietPatience) : campaign.cooldown();
    }
  }
  message.set_last_of_arm(ModeOf(campaign).drops_caches_early && !queue.HasMoreOf(job.arm));
  *message.mutable_timeout() = ToProto(TimeoutOf(campaign, job));
  message.set_campaign_key(campaign.key());
  message.set_arm_index(job.arm);

  // A check is not timed, and most of its later jobs are never needed.
  if (job.pass != Pass::kTimed || !queue.mid_block()) return message;
  std::set<std::string_view> listed;
  for (const v1::Artifact* own : FilesOf(campaign, job)) {
    listed.insert(own->sha256());
  }
  for (const Job* later : queue.QueuedInBlock()) {
    for (const v1::Artifact* file : FilesOf(campaign, *later)) {
      if (listed.insert(file->sha256()).second) *message.add_prefetch() = *file;
    }
  }
  // Or the round's first job in a browser would have to fetch the page.
  if (!message.has_harness()) message.mutable_prefetch()->MergeFrom(campaign.harness().files());
  return message;
}

v1::Job LoneJobMessage(const v1::Campaign& campaign, const v1::DeviceDescription& device,
                       const Job& job, const std::string& attempt_id) {
  DeviceQueue queue({job});
  return JobMessage(campaign, device, queue, queue.Lease(attempt_id, [](const Job&) {}));
}

bool NamesFile(const v1::Job& job, const std::string& sha256) {
  return std::ranges::count(OwnFiles(job), sha256, &v1::Artifact::sha256) > 0 ||
         std::ranges::count(job.prefetch(), sha256, &v1::Artifact::sha256) > 0;
}

}  // namespace paddock
