#include "coordinator/campaign/placement.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "coordinator/campaign/job_order.h"
#include "coordinator/campaign/limits.h"
#include "coordinator/campaign/lookup.h"
#include "coordinator/campaign/model_reference.h"
#include "coordinator/campaign/quantities.h"
#include "proto/common/error.h"

namespace paddock {
namespace {

// Empty where the device is in.
std::string WhyOut(const v1::DeviceFilter& filter, const LabDevice& device) {
  const std::string& family = device.description.family();
  if (!filter.families().empty() && std::ranges::count(filter.families(), family) == 0) {
    return fmt::format("its family is {}, not {}", family, fmt::join(filter.families(), " or "));
  }
  if (!filter.labels().empty()) {
    return fmt::format("it lacks the label \"{}\"", filter.labels(0));
  }
  return device.online ? "" : "its agent is not connected";
}

// A slug from `not_run`, or empty where the arm can run.
std::string Obstacle(const v1::Campaign& campaign, const v1::Arm& arm,
                     const v1::DeviceDescription& device) {
  if (std::ranges::count(device.browsers(), BrowserOf(arm, device), &v1::InstalledBrowser::name) ==
      0) {
    return not_run::kBrowserMissing;
  }
  const v1::Model& model = ModelOf(campaign, arm);
  const auto& limits = campaign.devices().max_model_bytes();
  if (const auto limit = limits.find(device.family());
      limit != limits.end() && ModelBytes(model) > limit->second) {
    return not_run::kModelTooLarge;
  }
  return model.has_problem() ? not_run::kModelUnusable : "";
}

void PlaceJobs(const v1::Campaign& campaign, std::size_t turn, Placement& placement) {
  std::vector<std::uint32_t> runnable;
  std::vector<std::pair<std::uint32_t, std::string>> blocked;
  std::set<std::string> obstacles;
  for (std::uint32_t arm = 0; std::cmp_less(arm, campaign.arms_size()); ++arm) {
    std::string obstacle = Obstacle(campaign, ArmAt(campaign, arm), placement.device.description);
    if (obstacle.empty()) {
      runnable.push_back(arm);
    } else {
      obstacles.insert(ExplainNotRun(obstacle, ArmAt(campaign, arm)));
      blocked.emplace_back(arm, std::move(obstacle));
    }
  }
  placement.reason = blocked.empty() ? "runs every arm"
                                     : fmt::format("runs {} of {}: {}", runnable.size(),
                                                   FormatCount(campaign.arms_size(), "arm"),
                                                   fmt::join(obstacles, "; "));

  std::vector<Job>& jobs = placement.jobs;
  const bool support = campaign.mode() == v1::Campaign::MODE_SUPPORT;
  for (std::uint32_t workload = 0; std::cmp_less(workload, campaign.workloads_size()); ++workload) {
    std::uint32_t round = 0;
    for (const auto& order : InterleavedRounds(campaign, runnable, turn + workload)) {
      ++round;
      const std::uint32_t round_start = jobs.size();
      const auto add = [&](std::uint32_t arm) -> Job& {
        const std::uint32_t sequence = jobs.size();
        return jobs.emplace_back(Job{.sequence = sequence,
                                     .block = support ? sequence : round_start,
                                     .workload = workload,
                                     .arm = arm,
                                     .round = round});
      };
      std::ranges::for_each(order, add);
      for (const auto& [arm, obstacle] : blocked) {
        Job& job = add(arm);
        const bool failure = obstacle == not_run::kModelUnusable && round == 1;
        job.state = failure ? JobState::kArmFailed : JobState::kNotRun;
        job.reason = obstacle;
      }
    }
  }
}

}  // namespace

std::vector<Placement> PlaceCampaign(const v1::Campaign& campaign, std::vector<LabDevice> devices) {
  // Neighbours take turns to lead, and it is within a class that this has to even out.
  std::ranges::stable_sort(devices, {}, [](const LabDevice& device) -> const std::string& {
    return device.description.device_class();
  });
  std::vector<Placement> placements;
  std::size_t included = 0;
  for (LabDevice& device : devices) {
    std::string reason = WhyOut(campaign.devices(), device);
    included += reason.empty() ? 1 : 0;
    placements.push_back({.device = std::move(device), .reason = std::move(reason)});
  }
  const std::size_t jobs =
      included * campaign.rounds() * campaign.arms().size() * campaign.workloads().size();
  if (jobs > kMaxJobs) {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("{} devices make {} jobs, and the limit is {}; narrow [devices], or "
                            "split the campaign",
                            included, jobs, kMaxJobs));
  }
  std::size_t turn = 0;
  for (Placement& placement : placements) {
    if (placement.reason.empty()) PlaceJobs(campaign, turn++, placement);
  }
  return placements;
}

void RequireWork(const std::vector<Placement>& placements) {
  constexpr std::size_t kReasonsShown = 5;
  std::vector<std::string> reasons;
  for (const Placement& placement : placements) {
    if (std::ranges::any_of(placement.jobs,
                            [](const Job& job) { return job.state != JobState::kNotRun; })) {
      return;
    }
    if (reasons.size() < kReasonsShown) {
      reasons.push_back(fmt::format("{}: {}", placement.device.name, placement.reason));
    }
  }
  throw Error(ErrorCode::kFailedPrecondition,
              reasons.empty()
                  ? "the lab has no devices; `paddock invite` prints the line that adds one"
                  : fmt::format("no device can run this campaign ({})", fmt::join(reasons, "; ")));
}

v1::PlannedJob DescribeJob(const v1::Campaign& campaign, const std::string& device,
                           const Job& job) {
  v1::PlannedJob description;
  description.set_device(device);
  description.set_workload(WorkloadAt(campaign, job.workload).name());
  description.set_round(job.round);
  description.set_position(job.position);
  description.set_arm(ArmAt(campaign, job.arm).name());
  return description;
}

std::string ExplainNotRun(const std::string& reason, const v1::Arm& arm) {
  if (reason == not_run::kBrowserMissing) {
    return fmt::format("the device has no {}", arm.browser().empty() ? "browser" : arm.browser());
  }
  if (reason == not_run::kModelTooLarge) return "the model is over the family's max_model_size";
  if (reason == not_run::kModelUnusable) return "the model can't be used";
  return "the arm failed twice running with one cause";
}

Duration GuessJobTime(const v1::Campaign& campaign, const Job& job) {
  using namespace std::chrono_literals;
  constexpr Duration kStartAndLoad = 4s;
  constexpr Duration kPerGeneratedToken = 50ms;
  constexpr Duration kPerPromptToken = 10ms;
  constexpr std::size_t kBytesPerToken = 4;
  const v1::Workload& workload = WorkloadAt(campaign, job.workload);
  const auto prompt_tokens = static_cast<int>(workload.prompt_tokens() + workload.depth() +
                                              (workload.prompt().size() / kBytesPerToken));
  const Duration run =
      (workload.max_tokens() * kPerGeneratedToken) + (prompt_tokens * kPerPromptToken);
  return FromProto(campaign.cooldown()) +
         std::min(FromProto(campaign.timeout()), kStartAndLoad + (campaign.runs() * run));
}

}  // namespace paddock
