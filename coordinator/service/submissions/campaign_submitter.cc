#include "coordinator/service/submissions/campaign_submitter.h"

#include <absl/strings/match.h>
#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "coordinator/campaign/spec/lookup.h"
#include "coordinator/campaign/spec/not_run.h"
#include "coordinator/campaign/spec/quality_plan.h"
#include "coordinator/engines/bundles.h"
#include "coordinator/engines/engines.h"
#include "coordinator/models/local_models.h"
#include "coordinator/service/jobs/health_check.h"
#include "coordinator/service/submissions/rerun.h"
#include "coordinator/store/disk_space.h"
#include "coordinator/store/upload_store.h"
#include "proto/base/quantities.h"
#include "proto/base/random_id.h"

namespace paddock {
namespace {

constexpr const char* kSubmissionUnderWay = "a submission that is under way";

// Each build once, by name and hash.
std::map<std::pair<std::string, std::string>, v1::HostEngine> HostEnginesOf(
    const std::vector<LabDevice>& devices) {
  std::map<std::pair<std::string, std::string>, v1::HostEngine> engines;
  for (const LabDevice& device : devices) {
    for (const v1::HostEngine& engine : device.description.host_engines()) {
      engines.try_emplace({engine.name(), engine.sha256()}, engine);
    }
  }
  return engines;
}

// The aliases come first, and so hide any engine of their name.
std::vector<v1::Engine> WithAliases(std::vector<v1::Engine> uploaded,
                                    const v1::CampaignFile& file) {
  std::vector<v1::Engine> engines;
  for (const auto& [alias, name] : file.engine_aliases()) {
    RequireEngineName(alias);
    const auto engine = std::ranges::find(uploaded, name, &v1::Engine::name);
    if (engine == uploaded.end()) {
      throw Error(ErrorCode::kInvalidArgument,
                  fmt::format("the alias {} is for an engine that was never put{}", alias,
                              IsCommitBuild(name)
                                  ? ", or that `paddock gc` has taken; run the command again"
                                  : ""));
    }
    engines.emplace_back(*engine).set_name(alias);
  }
  std::ranges::move(uploaded, std::back_inserter(engines));
  return engines;
}

void RequireRoom(const std::filesystem::path& on_disk, const MissingBytes& missing) {
  const std::uint64_t bytes = missing.on_hub + missing.in_cache;
  if (const std::uint64_t free = std::filesystem::space(on_disk).available; bytes > free) {
    throw Error(
        ErrorCode::kResourceExhausted,
        fmt::format(
            "the lab has {} free, and the models take {}; make room with `paddock gc`, split the "
            "campaign, or set fetch = \"browser\"",
            FormatSize(free), FormatSize(bytes)));
  }
}

void WithAdviceOnRoom(const LabThread& thread, const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kResourceExhausted ||
        absl::StrContains(error.what(), "paddock gc") ||
        !store::IsDiskFull(thread.database_file().parent_path())) {
      throw;
    }
    throw Error(error.code(), fmt::format("{}; `paddock gc` makes room", error.what()));
  }
}

std::vector<std::string> LocalHashesOf(const v1::CampaignFile& file) {
  std::vector<std::string> hashes;
  for (const auto& [path, model] : file.local_models()) {
    for (const v1::Artifact& part : model.files()) hashes.push_back(part.sha256());
  }
  return hashes;
}

// What the client may have uploaded for this submission.
std::vector<std::string> UploadsFor(const v1::CampaignFile& file, const v1::Campaign& campaign) {
  std::vector<std::string> hashes = LocalHashesOf(file);
  for (const v1::Engine& engine : campaign.engines()) {
    const auto alias = file.engine_aliases().find(engine.name());
    if (alias == file.engine_aliases().end() || !IsCommitBuild(alias->second)) continue;
    std::ranges::move(HashesOf(engine), std::back_inserter(hashes));
  }
  return hashes;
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
    const TransferObserver nobody =
        Holding(health_check_files_, {.on_tick = [] {}, .on_transfer = [](const v1::Transfer&) {}});
    pinned_files_.RequireBundles(check, nobody);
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
  const std::vector<v1::Engine> uploaded = WithAliases(engines_.Uploaded(), file);
  std::vector<v1::HostEngine> host_engines;
  std::set<std::string> on_host;
  for (const auto& [build, engine] : HostEnginesOf(Devices())) {
    host_engines.push_back(engine);
    on_host.insert(engine.name());
  }
  // No device's engine can take the name of one of the lab's own.
  for (const std::string& name : InstalledEngineNames(engines_.share_folder())) on_host.erase(name);
  for (const v1::Engine& engine : uploaded) on_host.erase(engine.name());

  ParsedCampaign parsed = ParseCampaign(file, hub, on_host);
  AttachLocalModels(file, submitting ? &artifacts_ : nullptr, parsed);
  PinBundles(engines_.share_folder(), uploaded, host_engines, submitting ? &artifacts_ : nullptr,
             parsed);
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
  RequireTimeLeft(campaign, thread_.Now());
  const MissingBytes missing = models_.Pin(campaign, observer);
  plan.set_download_bytes(missing.on_hub);
  plan.set_cached_bytes(missing.in_cache);
  const std::vector<Placement> placements = PlaceCampaign(campaign, Devices());
  for (const Placement& placement : placements) AddToPlan(placement, plan);
  try {
    RequireWork(campaign, placements);
    RequireReferences(campaign);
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

void CampaignSubmitter::Upload(const v1::Artifact& file, std::uint64_t offset,
                               const std::function<bool(std::string&)>& read,
                               const TransferObserver& observer) {
  FileHolds::Hold hold(holds_, "an upload that is under way");
  WithAdviceOnRoom(thread_, [&] { models_.Receive(file, offset, read, Holding(hold, observer)); });
  thread_.Write([&](LabState&, Database& database) {
    store::NoteUpload(database, file.sha256(), thread_.Now());
  });
}

v1::Campaign CampaignSubmitter::PinAndFetch(const v1::CampaignFile& file,
                                            const TransferObserver& observer) {
  for (const std::string& sha256 : LocalHashesOf(file)) observer.on_use(sha256);
  v1::Campaign campaign = Prepare(file, /*submitting=*/true, models_.HubView(observer));
  pinned_files_.RequireBundles(campaign, observer);
  const MissingBytes missing = models_.Pin(campaign, observer);
  // Before the downloads, which may take hours.
  RequireTimeLeft(campaign, thread_.Now());
  RequireWork(campaign, PlaceCampaign(campaign, Devices()));
  RequireReferences(campaign);
  RequireRoom(thread_.database_file(), missing);
  models_.Fetch(campaign, observer);
  RequireReferences(campaign);
  return campaign;
}

void CampaignSubmitter::FetchAgain(const v1::Campaign& campaign, const TransferObserver& observer) {
  pinned_files_.RequireBundles(campaign, observer);
  RequireRoom(thread_.database_file(), pinned_files_.Missing(campaign));
  pinned_files_.RequireModels(campaign, observer);
}

CampaignId CampaignSubmitter::Submit(const Actor& actor, const v1::SubmitCampaignRequest& request,
                                     const TransferObserver& observer,
                                     const std::string& schedule) {
  if (!request.key().empty() && !IsHex(request.key(), 32)) {
    throw Error(ErrorCode::kInvalidArgument, "a campaign's key is 32 lower-case hex digits");
  }
  if (request.has_file() && !request.rerun().empty()) {
    throw Error(ErrorCode::kInvalidArgument, "give a file or a campaign to rerun, and not both");
  }
  const std::string key = request.key().empty() ? RandomId() : request.key();
  PrepareHealthCheck();
  std::optional<CampaignId> id;
  thread_.Call([&](LabState& lab) { id = lab.campaign_control.SubmitAgain(key); });
  if (id) return *id;

  FileHolds::Hold hold(holds_, kSubmissionUnderWay);
  v1::Campaign campaign;
  v1::CampaignFile file = request.file();
  WithAdviceOnRoom(thread_, [&] {
    if (request.rerun().empty()) {
      campaign = PinAndFetch(file, Holding(hold, observer));
      return;
    }
    Rerun rerun = [&] {
      Database snapshot = thread_.Snapshot();
      return PlanRerun(snapshot, request.rerun());
    }();
    RequireWork(rerun.campaign, PlaceCampaign(rerun.campaign, Devices()));
    FetchAgain(rerun.campaign, Holding(hold, observer));
    campaign = std::move(rerun.campaign);
    file = std::move(rerun.file);
  });
  campaign.set_key(key);
  campaign.set_schedule(schedule);

  const std::vector<std::string> uploads = UploadsFor(request.file(), campaign);
  CampaignDraft placed =
      DraftCampaign(std::move(campaign), std::move(file), Devices(), thread_.Now());
  const Draft draft = {
      .store_part = [&](LabState& lab, Database&) { return lab.campaigns.StorePart(placed); },
      .campaigns = [&] { return std::vector{placed.id}; },
      .publish =
          [&](LabState& lab, Database& database) {
            id = lab.campaign_control.Submit(actor, placed);
            // A schedule's run has uploaded nothing.
            if (schedule.empty()) store::ClaimUploads(database, uploads);
          }};
  thread_.WriteDraft(draft, observer.on_tick);
  return *id;
}

void CampaignSubmitter::PrepareArms(v1::Campaign& campaign, const std::vector<std::uint32_t>& arms,
                                    const TransferObserver& observer) {
  *campaign.mutable_harness() = ReadBundle(engines_.share_folder() / "harness", nullptr);
  v1::Campaign needed;
  *needed.mutable_harness() = campaign.harness();
  for (const std::uint32_t arm : arms) {
    *needed.add_models() = ModelOf(campaign, ArmAt(campaign, arm));
    *needed.add_engines() = EngineOf(campaign, ArmAt(campaign, arm));
  }
  WithAdviceOnRoom(thread_, [&] { FetchAgain(needed, observer); });
}

void CampaignSubmitter::Reopen(const Actor& actor, const char* action, const Reopening& reopening,
                               const TransferObserver& observer) {
  FileHolds::Hold hold(holds_, kSubmissionUnderWay);
  WithAdviceOnRoom(thread_, [&] { FetchAgain(reopening.pinned, Holding(hold, observer)); });
  thread_.Call([&](LabState& lab) { lab.campaign_control.Reopen(actor, action, reopening); });
}

}  // namespace paddock
