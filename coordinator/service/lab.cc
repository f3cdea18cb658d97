#include "coordinator/service/lab.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "coordinator/campaign/spec/limits.h"
#include "coordinator/campaign/spec/model_reference.h"
#include "coordinator/campaign/spec/not_run.h"
#include "coordinator/engines/bundles.h"
#include "coordinator/engines/engines.h"
#include "coordinator/service/campaign_control.h"
#include "coordinator/service/health_check.h"
#include "coordinator/store/engine_store.h"
#include "coordinator/store/migrations.h"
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

Lab::Lab(LabOptions options)
    : options_(std::move(options)),
      database_file_(options_.folder / kDatabaseFile),
      tables_(database_file_),
      thread_(database_file_,
              {.log = options_.log, .on_end = [this](CampaignId id) { tables_.Warm(id); }},
              /*serves_all=*/options_.purpose == v1::Endpoint::PURPOSE_SERVE),
      membership_(thread_, options_.folder / kAuthorityFile, options_.certificate_life),
      artifacts_(options_.folder / kArtifactFolder),
      models_(artifacts_, options_.folder / "synthetic", options_.lock_folder),
      file_check_(artifacts_, models_, options_.share_folder) {
  if (options_.purpose != v1::Endpoint::PURPOSE_QUERY) PrepareHealthCheck();
  if (options_.purpose == v1::Endpoint::PURPOSE_SERVE) tables_.Start(thread_);
}

void Lab::PrepareHealthCheck() {
  if (has_health_check_) return;
  try {
    v1::Campaign check = Prepare(HealthCheckFile(), /*submitting=*/true);
    check.set_key(RandomId());
    const TransferObserver nobody = {.on_tick = [] {}, .on_transfer = [](const v1::Transfer&) {}};
    models_.Pin(check, nobody);
    models_.Fetch(check, nobody);
    thread_.Ask([&](Dispatcher& dispatcher) { dispatcher.SetHealthCheck(check); });
    has_health_check_ = true;
  } catch (const std::exception& error) {
    options_.log(fmt::format("no health checks until a campaign is submitted: {}", error.what()));
  }
}

v1::Campaign Lab::Prepare(const v1::CampaignFile& file, bool submitting, const Repositories& hub) {
  Database snapshot = Snapshot();
  const std::vector<v1::Engine> uploaded = store::ListEngines(snapshot);
  std::set<std::string> on_host = HostEngineNames(Devices());
  // No device's engine can take the name of one of the lab's own.
  for (const std::string& name : InstalledEngineNames(options_.share_folder)) on_host.erase(name);
  for (const v1::Engine& engine : uploaded) on_host.erase(engine.name());

  ParsedCampaign parsed = ParseCampaign(file.name(), file.content(), hub, on_host);
  for (int index = 0; index < parsed.campaign.models_size(); ++index) {
    if (v1::Model& model = *parsed.campaign.mutable_models(index); IsLocal(model)) {
      AttachLocalModel(file, submitting ? &artifacts_ : nullptr, parsed.model_places.at(index),
                       model);
    }
  }
  PinBundles(options_.share_folder, uploaded, submitting ? &artifacts_ : nullptr, parsed);
  return std::move(parsed.campaign);
}

std::vector<v1::Engine> Lab::Engines() const {
  std::vector<v1::Engine> engines;
  for (const std::string& name : InstalledEngineNames(options_.share_folder)) {
    engines.push_back(ReadInstalledEngine(name, options_.share_folder, nullptr));
  }
  Database snapshot = Snapshot();
  for (v1::Engine& uploaded : store::ListEngines(snapshot)) engines.push_back(std::move(uploaded));
  return engines;
}

void Lab::PutEngine(const Actor& actor, const v1::Engine& uploaded) {
  const v1::Engine engine = CheckUploadedEngine(uploaded, artifacts_);
  if (std::ranges::count(InstalledEngineNames(options_.share_folder), engine.name()) > 0) {
    throw Error(ErrorCode::kInvalidArgument,
                engine.name() + " is installed with the coordinator; choose another name");
  }
  thread_.Call([&](Dispatcher& dispatcher) {
    store::PutEngine(dispatcher.database(), engine);
    CampaignControl(dispatcher, actor)
        .Audit("engine.put", engine.name(), engine.builds(0).manifest().engine_version());
  });
}

std::vector<LabDevice> Lab::Devices() {
  std::vector<LabDevice> devices;
  thread_.Ask([&](Dispatcher& dispatcher) { devices = dispatcher.Devices(); });
  return devices;
}

void Lab::Plan(const v1::CampaignFile& file, const TransferObserver& observer,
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
    RequireRoom(database_file_, missing);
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

CampaignId Lab::Submit(const Actor& actor, const v1::SubmitCampaignRequest& request,
                       const TransferObserver& observer) {
  if (!request.key().empty() && !IsHex(request.key(), 32)) {
    throw Error(ErrorCode::kInvalidArgument, "a campaign's key is 32 lower-case hex digits");
  }
  v1::Campaign campaign = Prepare(request.file(), /*submitting=*/true, models_.HubView(observer));
  campaign.set_key(request.key().empty() ? RandomId() : request.key());
  bool repeated = false;
  thread_.Ask([&](Dispatcher& dispatcher) {
    repeated = store::FindCampaignByKey(dispatcher.database(), campaign.key()).has_value();
  });
  if (!repeated) {
    const MissingBytes missing = models_.Pin(campaign, observer);
    // Before the downloads, which may take hours.
    RequireTimeLeft(campaign, WallNow());
    RequireWork(PlaceCampaign(campaign, Devices()));
    RequireRoom(database_file_, missing);
    models_.Fetch(campaign, observer);
  }
  PrepareHealthCheck();
  CampaignId id = 0;
  if (repeated) {
    thread_.Call([&](Dispatcher& lab) { id = CampaignControl(lab, actor).Submit(campaign, ""); });
    return id;
  }
  CampaignDraft draft =
      DraftCampaign(std::move(campaign), request.file().content(), Devices(), WallNow());
  const Drafts::Author author = Drafts::NewAuthor();
  const auto store_part = [&](Dispatcher& lab) {
    const bool more = lab.StorePart(draft);
    thread_.drafts().Claim(draft.id, author);
    if (!more) id = CampaignControl(lab, actor).Submit(draft);
    return more;
  };
  thread_.CallInParts(store_part, observer.on_tick);
  return id;
}

void Lab::CheckFilesBehind(const std::string& agent, const v1::Report& report) {
  FailedFetch fetch;
  thread_.Ask([&](Dispatcher& dispatcher) { fetch = dispatcher.FetchBehind(agent, report); });
  const auto since = FileCheck::Clock::now() - fetch.age;
  const auto heed_stop = [this] {
    if (stopping_) throw StoppingError();
  };
  const TransferObserver observer = {.on_tick = heed_stop,
                                     .on_transfer = [&](const v1::Transfer&) { heed_stop(); }};
  for (const v1::Artifact& file : fetch.files) {
    const std::optional<FileDamage> damage = file_check_.Check(file, fetch.model, since, observer);
    if (!damage) continue;
    options_.log(damage->detail);
    thread_.Call([&](Dispatcher& dispatcher) {
      dispatcher.BlameLabFile(report, damage->detail, damage->lost);
    });
  }
}

void Lab::Stop() {
  stopping_ = true;
  thread_.Post({.work = &Dispatcher::Stop, .disk = Disk::kNotNeeded});
}

}  // namespace paddock
