#include "coordinator/campaign/strategies/placement.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "coordinator/campaign/spec/job_timeout.h"
#include "coordinator/campaign/spec/limits.h"
#include "coordinator/campaign/spec/lookup.h"
#include "coordinator/campaign/spec/not_run.h"
#include "coordinator/campaign/spec/workloads.h"
#include "coordinator/campaign/strategies/obstacle.h"
#include "coordinator/campaign/strategies/strategy.h"
#include "proto/base/error.h"
#include "proto/base/quantities.h"

namespace paddock {
namespace {

// Empty where the device is in.
std::string WhyOut(const v1::DeviceFilter& filter, const LabDevice& device) {
  const std::string& family = device.description.family();
  if (!filter.families().empty() && std::ranges::count(filter.families(), family) == 0) {
    return fmt::format("its family is {}, not {}", family, fmt::join(filter.families(), " or "));
  }
  if (!filter.classes().empty() &&
      std::ranges::count(filter.classes(), device.description.device_class()) == 0) {
    return fmt::format("its class is not {}", fmt::join(filter.classes(), " or "));
  }
  for (const std::string& label : filter.labels()) {
    if (!device.labels.contains(label)) return fmt::format("it lacks the label \"{}\"", label);
  }
  if (!device.withdrawn.empty()) return device.withdrawn;
  return device.online || filter.offline() ? "" : "its agent is not connected";
}

void PlaceJobs(const v1::Campaign& campaign, std::uint32_t turn, Placement& placement) {
  std::vector<std::string> obstacles;
  std::set<std::string> explanations;
  for (const v1::Arm& arm : campaign.arms()) {
    obstacles.push_back(
        Obstacle(campaign, arm, placement.device.description, placement.device.broken_browsers));
    if (!obstacles.back().empty()) {
      explanations.insert(ExplainNotRun(obstacles.back(), arm.browser()));
    }
  }
  placement.reason =
      explanations.empty()
          ? "runs every arm"
          : fmt::format("runs {} of {}: {}", std::ranges::count(obstacles, ""),
                        FormatCount(campaign.arms_size(), "arm"), fmt::join(explanations, "; "));
  JobList jobs(campaign, placement.device.description, turn, /*earlier=*/{},
               [&](std::uint32_t /*workload*/, std::uint32_t arm) { return obstacles.at(arm); });
  StrategyOf(campaign).start(jobs);
  placement.turn = turn;
  placement.jobs = std::move(jobs).Take();
}

// The best to choose sorts first.
auto Fitness(const v1::Campaign& campaign, const LabDevice& device) {
  const auto blocked = std::ranges::count_if(campaign.arms(), [&](const v1::Arm& arm) {
    return !Obstacle(campaign, arm, device.description, device.broken_browsers).empty();
  });
  return std::tuple(blocked, !device.online, device.load, device.name);
}

void KeepBestOfEachClass(const v1::Campaign& campaign, std::size_t wanted,
                         std::vector<Placement>& placements) {
  using Rank = decltype(Fitness(campaign, {}));
  std::map<std::string, std::multimap<Rank, Placement*>> ranked_by_class;
  for (Placement& placement : placements) {
    if (!placement.reason.empty()) continue;
    ranked_by_class[placement.device.description.device_class()].emplace(
        Fitness(campaign, placement.device), &placement);
  }
  for (const auto& [device_class, ranked] : ranked_by_class) {
    std::size_t place = 0;
    for (const auto& [rank, placement] : ranked) {
      if (++place <= wanted) continue;
      placement->reason =
          fmt::format("its class has its {} (per_class)", FormatCount(wanted, "device"));
    }
  }
}

std::vector<Placement> Choose(const v1::Campaign& campaign, std::vector<LabDevice> devices,
                              std::size_t per_class) {
  std::vector<Placement> placements;
  for (LabDevice& device : devices) {
    std::string reason = WhyOut(campaign.devices(), device);
    placements.push_back({.device = std::move(device), .reason = std::move(reason)});
  }
  if (per_class > 0) KeepBestOfEachClass(campaign, per_class, placements);
  return placements;
}

}  // namespace

std::vector<Placement> PlaceCampaign(const v1::Campaign& campaign, std::vector<LabDevice> devices) {
  // Neighbours take turns to lead, and it is within a class that this has to even out.
  std::ranges::stable_sort(devices, {}, [](const LabDevice& device) -> const std::string& {
    return device.description.device_class();
  });
  std::vector<Placement> placements =
      Choose(campaign, std::move(devices), campaign.devices().per_class());
  const std::size_t included = std::ranges::count(placements, "", &Placement::reason);
  const std::size_t jobs =
      included * campaign.rounds() * campaign.arms().size() * campaign.workloads().size();
  if (jobs > kMaxJobs) {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("{} devices make {} jobs, and the limit is {}; narrow [devices], or "
                            "split the campaign",
                            included, jobs, kMaxJobs));
  }
  std::uint32_t turn = 0;
  for (Placement& placement : placements) {
    if (placement.reason.empty()) PlaceJobs(campaign, turn++, placement);
  }
  return placements;
}

std::optional<Placement> PlaceReplacement(const v1::Campaign& campaign,
                                          std::vector<LabDevice> spares, std::uint32_t turn) {
  for (Placement& placement : Choose(campaign, std::move(spares), /*per_class=*/1)) {
    if (!placement.reason.empty()) continue;
    PlaceJobs(campaign, turn, placement);
    if (std::ranges::any_of(placement.jobs, &Job::pending)) return std::move(placement);
  }
  return std::nullopt;
}

void RequireTimeLeft(const v1::Campaign& campaign, WallTime now) {
  if (!campaign.has_deadline() || FromProto(campaign.deadline()) > now) return;
  throw Error(ErrorCode::kInvalidArgument,
              fmt::format("`deadline` passed {} ago, by the coordinator's clock; give a later one",
                          FormatDuration(now - FromProto(campaign.deadline()))));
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

v1::Report ForeseenFailure(const v1::Campaign& campaign, const Job& job) {
  v1::Report report;
  if (job.reason == not_run::kNoGpu) {
    report.set_ending(v1::ENDING_NO_GPU);
    report.set_ending_detail(fmt::format("{}; {}", ExplainNotRun(job.reason), kNoGpuAdvice));
  } else {
    const v1::ModelProblem& problem = ModelOf(campaign, ArmAt(campaign, job.arm)).problem();
    report.set_ending(problem.ending());
    report.set_ending_detail(problem.detail());
  }
  return report;
}

v1::PlannedJob DescribeJob(const v1::Campaign& campaign, const std::string& device,
                           const Job& job) {
  v1::PlannedJob description;
  description.set_device(device);
  description.set_workload(WorkloadAt(campaign, job.workload).name());
  description.set_round(job.round);
  description.set_position(job.position);
  description.set_check(CheckName(job.pass));
  description.set_arm(ArmAt(campaign, job.arm).name());
  return description;
}

Duration GuessJobTime(const v1::Campaign& campaign, const Job& job) {
  using namespace std::chrono_literals;
  constexpr Duration kStartAndLoad = 4s;
  constexpr Duration kPerGeneratedToken = 50ms;
  constexpr Duration kPerPromptToken = 10ms;
  constexpr std::size_t kBytesPerToken = 4;
  if (RoleOf(job.pass).of_quality) {
    // One job in the whole lab makes the reference.
    return job.pass == Pass::kQuality ? kStartAndLoad + (kQualityPositions * kPerGeneratedToken)
                                      : Duration::zero();
  }
  if (job.pass != Pass::kTimed) {
    return kStartAndLoad + (campaign.consistency_tokens() * kPerGeneratedToken);
  }
  const v1::Workload& workload = WorkloadAt(campaign, job.workload);
  const auto prompt_tokens = static_cast<int>(workload.prompt_tokens() + workload.depth() +
                                              (TextBytes(workload) / kBytesPerToken));
  const Duration run =
      (workload.max_tokens() * kPerGeneratedToken) + (prompt_tokens * kPerPromptToken);
  const Duration work = std::max(campaign.runs() * run, run + FromProto(workload.duration()));
  return std::min(FromProto(campaign.cooldown()),
                  campaign.auto_cooldown() ? work : Duration::max()) +
         std::min(TimeoutOf(campaign, job), kStartAndLoad + work);
}

}  // namespace paddock
