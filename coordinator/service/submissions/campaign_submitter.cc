#include "coordinator/service/submissions/campaign_submitter.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <set>

#include "coordinator/campaign/spec/limits.h"
#include "coordinator/campaign/spec/model_reference.h"
#include "coordinator/campaign/spec/not_run.h"
#include "coordinator/engines/bundles.h"
#include "coordinator/engines/engines.h"
#include "coordinator/service/jobs/health_check.h"
#include "proto/base/quantities.h"
#include "proto/base/random_id.h"
#include "proto/base/text.h"

namespace paddock {
namespace {

// `uploads` is null where the files need not be in the lab yet.
void AttachLocalModel(const v1::CampaignFile& file, const ArtifactFolder* uploads,
                      const Place& place, v1::Model& model) {
  const auto local = file.local_models().find(model.reference());
  if (local == file.local_models().end() || local->second.files().empty()) {
    place.Refuse(
        fmt::format("`model` \"{}\" is a path; list its files in local_models", model.reference()));
  }
  if (local->second.has_problem()) {
    model.mutable_problem()->set_ending(v1::ENDING_MODEL_UNSUPPORTED);
    model.mutable_problem()->set_detail(
        ValidUtf8(local->second.problem().detail().substr(0, kMaxReferenceBytes)));
    uploads = nullptr;
  }
  for (const v1::Artifact& part : local->second.files()) {
    const bool named = !part.name().empty() && part.name().find('/') == std::string::npos;
    if (!named || (uploads != nullptr &&
                   (!uploads->Has(part.sha256()) || std::filesystem::file_size(uploads->PathOf(
                                                        part.sha256())) != part.size_bytes()))) {
      place.Refuse(fmt::format("the lab has no file \"{}\" of that hash and size; upload it first",
                               part.name()));
    }
  }
  *model.mutable_files() = local->second.files();
}

std::set<std::string> HostEngineNames(const std::vector<LabDevice>& devices) {
  std::set<std::string> names;
  for (const LabDevice& device : devices) {
    for (const v1::HostEngine& engine : device.description.host_engines()) {
      names.insert(engine.name());
    }
  }
  return names;
}

void RequireRoom(const std::filesystem::path& on_disk, const MissingBytes& missing) {
  const std::uint64_t bytes = missing.on_hub + missing.in_cache;
  if (const std::uint64_t free = std::filesystem::space(on_disk).available; bytes > free) {
    throw Error(ErrorCode::kResourceExhausted,
                fmt::format("the lab has {} free, and the models take {}; make room, split the "
                            "campaign, or set fetch = \"browser\"",
                            FormatSize(free), FormatSize(bytes)));
  }
}

void AddToPlan(const Placement& placement, v1::Plan& plan) {
  v1::DeviceChoice& choice = *plan.add_devices();
  choice.set_device(placement.device.name);
  choice.set_device_class(placement.device.description.device_class());
  choice.set_reason(placement.reason);
  Duration time{};
  for (const Job& job : placement.jobs) {
    if (job.reason == not_run::kNoGpu) choice.set_lacks_gpu(true);
    if (!job.pending()) continue;
    choice.set_included(true);
    if (job.pass == Pass::kTimed) {
      plan.set_jobs(plan.jobs() + 1);
    } else {
      plan.set_check_jobs(plan.check_jobs() + 1);
    }
    time += GuessJobTime(plan.campaign(), job);
  }
  *plan.mutable_time() = ToProto(std::max(time, FromProto(plan.time())));
}

}  // namespace

void CampaignSubmitter::PrepareHealthCheck() {
  if (has_health_check_) return;
  try {
    v1::Campaign check = Prepare(HealthCheckFile(), /*submitting=*/true);
    check.set_key(RandomId());
    const TransferObserver nobody = {.on_tick = [] {}, .on_transfer = [](const v1::Transfer&) {}};
    models_.Pin(check, nobody);
    models_.Fetch(check, nobody);
    thread_.Ask([&](LabState& lab) { lab.quarantine_checks.Enable(check); });
    has_health_check_ = true;
  } catch (const std::exception& error) {
    log_(fmt::format("no health checks until a campaign is submitted: {}", error.what()));
  }
}

v1::Campaign CampaignSubmitter::Prepare(const v1::CampaignFile& file, bool submitting,
                                        const Repositories& hub) {
  const std::vector<v1::Engine> uploaded = engines_.Uploaded();
  std::set<std::string> on_host = HostEngineNames(Devices());
  // No device's engine can take the name of one of the lab's own.
  for (const std::string& name : InstalledEngineNames(engines_.share_folder())) on_host.erase(name);
  for (const v1::Engine& engine : uploaded) on_host.erase(engine.name());

  ParsedCampaign parsed = ParseCampaign(file.name(), file.content(), hub, on_host);
  for (int index = 0; index < parsed.campaign.models_size(); ++index) {
    if (v1::Model& model = *parsed.campaign.mutable_models(index); IsLocal(model)) {
      AttachLocalModel(file, submitting ? &artifacts_ : nullptr, parsed.model_places.at(index),
                       model);
    }
  }
  PinBundles(engines_.share_folder(), uploaded, submitting ? &artifacts_ : nullptr, parsed);
  return std::move(parsed.campaign);
}

std::vector<LabDevice> CampaignSubmitter::Devices() {
  std::vector<LabDevice> devices;
  thread_.Ask([&](LabState& lab) { devices = lab.candidates.All(); });
  return devices;
}

void CampaignSubmitter::Plan(const v1::CampaignFile& file, const TransferObserver& observer,
                             const std::function<void(const v1::PlanCampaignResponse&)>& emit) {
  v1::PlanCampaignResponse first;
  v1::Plan& plan = *first.mutable_plan();
  v1::Campaign& campaign = *plan.mutable_campaign() =
      Prepare(file, /*submitting=*/false, models_.HubView(observer));
  RequireTimeLeft(campaign, WallNow());
  const MissingBytes missing = models_.Pin(campaign, observer);
  plan.set_download_bytes(missing.on_hub);
  plan.set_cached_bytes(missing.in_cache);
  const std::vector<Placement> placements = PlaceCampaign(campaign, Devices());
  for (const Placement& placement : placements) AddToPlan(placement, plan);
  try {
    RequireWork(placements);
    RequireRoom(thread_.database_file(), missing);
  } catch (const Error& error) {
    plan.mutable_refusal()->set_code(static_cast<std::uint32_t>(error.code()));
    plan.mutable_refusal()->set_message(error.what());
  }
  emit(first);

  for (const Placement& placement : placements) {
    std::uint32_t position = 0;
    for (const Job& job : placement.jobs) {
      if (!job.pending()) continue;
      if (job.state == JobState::kQueued) ++position;
      if (job.pass != Pass::kTimed) continue;
      v1::PlanCampaignResponse next;
      *next.mutable_job() = DescribeJob(campaign, placement.device.name, job);
      next.mutable_job()->set_position(position);
      emit(next);
    }
  }
}

CampaignId CampaignSubmitter::Submit(const Actor& actor, const v1::SubmitCampaignRequest& request,
                                     const TransferObserver& observer) {
  if (!request.key().empty() && !IsHex(request.key(), 32)) {
    throw Error(ErrorCode::kInvalidArgument, "a campaign's key is 32 lower-case hex digits");
  }
  v1::Campaign campaign = Prepare(request.file(), /*submitting=*/true, models_.HubView(observer));
  campaign.set_key(request.key().empty() ? RandomId() : request.key());
  PrepareHealthCheck();
  std::optional<CampaignId> id;
  thread_.Call([&](LabState& lab) { id = lab.campaign_control.SubmitAgain(campaign.key()); });
  if (id) return *id;

  const MissingBytes missing = models_.Pin(campaign, observer);
  // Before the downloads, which may take hours.
  RequireTimeLeft(campaign, WallNow());
  RequireWork(PlaceCampaign(campaign, Devices()));
  RequireRoom(thread_.database_file(), missing);
  models_.Fetch(campaign, observer);

  CampaignDraft placed =
      DraftCampaign(std::move(campaign), request.file().content(), Devices(), WallNow());
  const Draft draft = {
      .store_part = [&](LabState& lab, Database&) { return lab.campaigns.StorePart(placed); },
      .campaigns = [&] { return std::vector{placed.id}; },
      .publish = [&](LabState& lab,
                     Database&) { id = lab.campaign_control.Submit(actor, placed); }};
  thread_.WriteDraft(draft, observer.on_tick);
  return *id;
}

}  // namespace paddock
