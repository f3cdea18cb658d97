#include "coordinator/service/profiles/profile_plan.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <functional>
#include <ranges>

#include "coordinator/campaign/spec/host_arms.h"
#include "coordinator/campaign/spec/lookup.h"
#include "coordinator/campaign/spec/not_run.h"
#include "coordinator/campaign/strategies/obstacle.h"
#include "coordinator/engines/engines.h"
#include "coordinator/service/jobs/job_message.h"
#include "coordinator/store/campaign_store.h"
#include "coordinator/store/report_store.h"
#include "proto/base/random_id.h"
#include "proto/wire/guests.h"

namespace paddock {
namespace {

// A profile makes four runs however few its campaign does, and those that record are slower.
constexpr int kTimeoutsForProfile = 4;

[[noreturn]] void RefuseProfile(const std::string& why) {
  throw Error(ErrorCode::kFailedPrecondition, why);
}

std::string SomeOf(const std::vector<std::string>& names, const char* separator = ", ") {
  constexpr std::size_t kMostNamed = 12;
  const std::size_t named = std::min(names.size(), kMostNamed);
  const std::string list = fmt::format(
      "{}",
      fmt::join(names.begin(), names.begin() + static_cast<std::ptrdiff_t>(named), separator));
  return named == names.size() ? list : fmt::format("{} and {} more", list, names.size() - named);
}

// By its name, or else by whole parts of it between slashes, or else by any part.
template <typename Items>
std::uint32_t IndexNamed(const Items& items, const std::string& typed, const char* noun) {
  const std::string wanted(absl::StripAsciiWhitespace(typed));
  const std::string lower = absl::AsciiStrToLower(wanted);
  const std::array<std::function<bool(const std::string&)>, 4> tests = {
      [&](const std::string& name) { return name == wanted; },
      [&](const std::string& name) { return absl::EqualsIgnoreCase(name, wanted); },
      [&](const std::string& name) {
        return absl::StrContains("/" + absl::AsciiStrToLower(name) + "/", "/" + lower + "/");
      },
      [&](const std::string& name) {
        return absl::StrContains(absl::AsciiStrToLower(name), lower);
      }};
  std::vector<std::string> names;
  for (const auto& item : items) names.push_back(item.name());
  for (const auto& fits : tests) {
    std::vector<std::string> found;
    std::ranges::copy_if(names, std::back_inserter(found), fits);
    if (found.size() == 1) return std::ranges::find(names, found.front()) - names.begin();
    if (found.empty()) continue;
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("\"{:.200}\" fits several {}s: {}", wanted, noun, SomeOf(found)));
  }
  throw Error(ErrorCode::kNotFound, fmt::format("the campaign has no {} \"{:.200}\"; it has {}",
                                                noun, wanted, SomeOf(names)));
}

void RequireProfilable(const v1::Campaign& campaign, const v1::Arm& arm) {
  if (RunsOnHost(campaign, arm)) {
    RefuseProfile(
        fmt::format("{} runs with no browser, and only WebGPU arms can be profiled", arm.name()));
  }
  if (arm.backend() != v1::BACKEND_WEBGPU) {
    RefuseProfile(
        fmt::format("{} runs on the CPU, and only WebGPU arms can be profiled", arm.name()));
  }
  if (const v1::Model& model = ModelOf(campaign, arm); model.has_problem()) {
    RefuseProfile(fmt::format("{} can't run: {}", arm.name(), model.problem().detail()));
  }
  if (std::ranges::any_of(EngineOf(campaign, arm).builds(), HasOtherGlue,
                          &v1::EngineBuild::manifest)) {
    RefuseProfile(fmt::format(
        "{} pinned an engine of another version of Paddock; run its campaign's file again",
        arm.name()));
  }
}

std::string WhyUnfit(const LabState& lab, const ProfilePlan& plan, DeviceId id) {
  const KnownDevice& device = lab.devices.at(id);
  if (IsGuest(device.description)) return "is a guest, and guests only measure";
  if (std::string why = WhyUnavailable(lab, id); !why.empty()) return why;
  for (const std::uint32_t index : plan.arms) {
    const v1::Arm& arm = ArmAt(plan.campaign, index);
    const std::string browser = BrowserOf(arm, device.description);
    if (device.health.quarantines().contains(browser)) {
      return fmt::format("has {} in quarantine", browser);
    }
    if (const std::string slug = Obstacle(plan.campaign, arm, device.description); !slug.empty()) {
      return fmt::format("can't run {}: {}", arm.name(), ExplainNotRun(slug, arm.browser()));
    }
  }
  return "";
}

// The campaign's own come first, and among those the idle.
std::vector<DeviceId> DevicesMeant(const LabState& lab, const ProfilePlan& plan,
                                   const v1::ProfileArmsRequest& request) {
  const std::string name(absl::StripAsciiWhitespace(request.device()));
  if (!name.empty()) return {lab.devices.Named(name)};
  const std::string wanted(absl::StripAsciiWhitespace(request.device_class()));
  std::vector<DeviceId> devices;
  for (const auto& [each, id] : lab.devices.by_name()) {
    const std::string& its_class = lab.devices.at(id).description.device_class();
    if (wanted.empty() ? plan.devices.contains(id) : absl::EqualsIgnoreCase(its_class, wanted)) {
      devices.push_back(id);
    }
  }
  if (devices.empty() && !wanted.empty()) {
    throw Error(
        ErrorCode::kNotFound,
        fmt::format("no device is of the class \"{:.200}\"; `paddock devices` lists them", wanted));
  }
  std::ranges::stable_sort(devices, {}, [&](DeviceId id) {
    return std::pair(!plan.devices.contains(id), lab.scheduler.LeaseOf(id) != nullptr);
  });
  return devices;
}

}  // namespace

ProfilePlan PlanProfile(Database& snapshot, const v1::ProfileArmsRequest& request) {
  if (request.arms().empty() || request.arms_size() > 2) {
    throw Error(ErrorCode::kInvalidArgument, "name one arm, or two to compare");
  }
  if (!request.device().empty() && !request.device_class().empty()) {
    throw Error(ErrorCode::kInvalidArgument, "name a device or a class, and not both");
  }
  ProfilePlan plan = {.id = store::FindCampaign(snapshot, request.campaign())};
  plan.campaign = store::LoadCampaign(snapshot, plan.id);
  if (plan.campaign.arms().empty()) {
    RefuseProfile(
        fmt::format("campaign {} was imported, so the lab has nothing of it to run", plan.id));
  }
  for (const std::string& name : request.arms()) {
    plan.arms.push_back(IndexNamed(plan.campaign.arms(), name, "arm"));
    RequireProfilable(plan.campaign, ArmAt(plan.campaign, plan.arms.back()));
  }
  if (!request.workload().empty()) {
    plan.workload = IndexNamed(plan.campaign.workloads(), request.workload(), "workload");
  }
  for (const store::QueueEntry& queue : store::ListQueues(snapshot, plan.id)) {
    plan.devices.insert(queue.device);
  }
  return plan;
}

DeviceId ChooseProfileDevice(const LabState& lab, const ProfilePlan& plan,
                             const v1::ProfileArmsRequest& request) {
  std::vector<DeviceId> fit;
  std::set<std::string> classes;
  std::vector<std::string> refusals;
  for (const DeviceId id : DevicesMeant(lab, plan, request)) {
    const KnownDevice& device = lab.devices.at(id);
    if (const std::string why = WhyUnfit(lab, plan, id); !why.empty()) {
      refusals.push_back(fmt::format("{} {}", device.name, why));
      continue;
    }
    fit.push_back(id);
    classes.insert(device.description.device_class());
  }
  if (fit.empty()) {
    refusals.emplace_back("name another device with --device");
    RefuseProfile(SomeOf(refusals, "; "));
  }
  if (classes.size() > 1) {
    RefuseProfile(
        "the campaign's devices differ, so choose one with --device, or with --class "
        "one of " +
        SomeOf({classes.begin(), classes.end()}));
  }
  return fit.front();
}

std::string WhyUnavailable(const LabState& lab, DeviceId device) {
  const KnownDevice& known = lab.devices.at(device);
  if (known.revoked) return "was revoked";
  if (!known.retired.empty()) return "was " + known.retired;
  if (!known.drained.empty()) return "was " + known.drained;
  return lab.agents.IsConnected(device) ? "" : "is offline";
}

v1::Job ProfileJob(const ProfilePlan& plan, std::uint32_t arm,
                   const v1::DeviceDescription& device) {
  v1::Job job =
      LoneJobMessage(plan.campaign, device, {.workload = plan.workload, .arm = arm}, RandomId());
  v1::PageJob& page = *job.mutable_page_job();
  page.set_profile(true);
  page.set_runs(0);
  page.mutable_workload()->clear_duration();
  // With caches of its own, it leaves the regimes of the campaign's later jobs as they were.
  job.set_campaign_key(RandomId());
  job.set_last_of_arm(true);
  // The second arm must not get a hotter device than the first.
  job.set_auto_cooldown(true);
  job.clear_quiet_patience();
  *job.mutable_timeout() = ToProto(kTimeoutsForProfile * FromProto(plan.campaign.timeout()));
  return job;
}

}  // namespace paddock
