#include "tests/simulation/simulated_operator.h"

#include "coordinator/service/members/revocation.h"
#include "tests/coordinator/samples.h"
#include "tests/coordinator/submitting.h"

namespace paddock::simulation {
namespace {

constexpr std::size_t kMostCampaigns = 4;

template <typename Request>
Request About(const std::string& device) {
  Request request;
  request.add_devices(device);
  return request;
}

}  // namespace

v1::Campaign SampleHealthCheck() {
  v1::Campaign check = SampleCampaign(1, "mode = 'support'\ncooldown = '0s'\ntimeout = '2m'");
  check.set_key("health");
  return check;
}

SimulatedOperator::SimulatedOperator(Stage& stage, SimulatedCoordinator& coordinator,
                                     Oracle& oracle, DevicesByAgent devices)
    : stage_(&stage), coordinator_(&coordinator), oracle_(&oracle), devices_(std::move(devices)) {}

v1::Campaign SimulatedOperator::AnyCampaign() {
  std::string options = "timeout = '2m'\n";
  const auto add = [&](int one_in, const char* line, int least = 0, int most = 0) {
    if (!stage_->OneIn(one_in)) return false;
    options += fmt::format(fmt::runtime(line), stage_->Between(least, most)) + "\n";
    return true;
  };
  if (!add(5, "mode = 'support'")) add(1, "rounds = {}", 1, 4);
  add(1, "cooldown = '{}s'", 0, 20);
  add(2, "priority = {}", -1, 1);
  add(5, "deadline = '{}m'", 2, 40);
  add(3, "devices.per_class = {}", 1, 2);
  add(3, "devices.offline = true");
  add(1, "devices.patience = '{}m'", 1, 20);
  const int arms = stage_->Between(1, 4);
  v1::Campaign campaign = SampleCampaign(arms, options, stage_->OneIn(3) ? "webgpu" : "cpu");
  campaign.set_consistency(true);
  campaign.set_key(stage_->NewId());
  campaign.set_order_seed(stage_->Between(0, 1000));
  for (v1::Arm& arm : *campaign.mutable_arms()) {
    if (stage_->OneIn(4)) arm.set_browser("firefox");
  }
  if (stage_->OneIn(5)) (*campaign.add_workloads() = campaign.workloads(0)).set_name("second");
  if (stage_->OneIn(12)) {
    campaign.mutable_models(0)->mutable_problem()->set_ending(v1::ENDING_MODEL_DAMAGED);
  }
  return campaign;
}

void SimulatedOperator::Submit() {
  const bool again =
      submitted_.size() == kMostCampaigns || (!submitted_.empty() && stage_->OneIn(3));
  const v1::Campaign campaign =
      again ? stage_->AnyOf(submitted_) : submitted_.emplace_back(AnyCampaign());
  const auto id = std::make_shared<CampaignId>();
  Command(
      "submit " + campaign.key(),
      [=, this](LabState& lab) { *id = SubmitAtOnce(lab, campaign, coordinator_->wall_time()); },
      [=, this] { oracle_->Submitted(*id, campaign); });
}

void SimulatedOperator::Meddle() {
  const int campaigns = static_cast<int>(oracle_->facts().campaigns.size());
  if (campaigns == 0 || stage_->OneIn(4)) {
    Submit();
  } else if (stage_->OneIn(2)) {
    SteerCampaign(stage_->Between(1, campaigns));
  } else {
    const auto& [agent, devices] =
        *std::next(devices_.begin(), stage_->Between(0, static_cast<int>(devices_.size()) - 1));
    SteerDevice(agent, stage_->AnyOf(devices));
  }
}

void SimulatedOperator::SteerCampaign(CampaignId id) {
  const std::string name = std::to_string(id);
  if (stage_->Strikes("a cancellation", 8)) {
    Command(
        "cancel " + name, [=](LabState& lab) { lab.campaign_control.Cancel(kAda, name); },
        [=, this] {
          oracle_->Bar(name, "cancelled");
          oracle_->facts().campaigns.at(id).cancelled = true;
        });
  } else if (stage_->Strikes("a pause", 2)) {
    Command(
        "pause " + name, [=](LabState& lab) { lab.campaign_control.Pause(kAda, name); },
        [=, this] {
          oracle_->Bar(name, "paused");
          paused_.insert(id);
        });
    stage_->After(stage_->Between(0s, 15min), [=, this] { Resume(id); });
  } else if (stage_->Strikes("a new priority", 2)) {
    const int priority = stage_->Between(-2, 2);
    Command(
        "set the priority of " + name,
        [=](LabState& lab) { lab.campaign_control.SetPriority(kAda, name, priority); }, [] {});
  } else {
    Resume(id);
  }
}

void SimulatedOperator::SteerDevice(const std::string& agent, const std::string& device) {
  if (stage_->Strikes("a revocation", 12)) {
    Command(
        "revoke " + agent,
        [=, this](LabState& lab) {
          RevokeMember(lab, coordinator_->database(), kAda, agent, "", coordinator_->wall_time());
        },
        [=, this] {
          for (const std::string& revoked : devices_.at(agent)) {
            oracle_->Bar(revoked, "revoked");
            oracle_->facts().devices.at(revoked).excuses.insert("device_revoked");
          }
        });
  } else if (stage_->Strikes("a drain", 3)) {
    Command(
        "drain " + device,
        [=](LabState& lab) {
          lab.device_control.Drain(kAda, About<v1::DrainDevicesRequest>(device));
        },
        [=, this] {
          oracle_->Bar(device, "drained");
          oracle_->facts().devices.at(device).excuses.insert("device_drained");
        });
  } else {
    Command(
        "resume " + device,
        [=](LabState& lab) {
          lab.device_control.Resume(kAda, About<v1::ResumeDevicesRequest>(device));
        },
        [=, this] { oracle_->Lift(device, "drained"); });
  }
}

void SimulatedOperator::ResumePausedCampaigns() {
  for (const CampaignId id : paused_) Resume(id);
}

void SimulatedOperator::Resume(CampaignId id) {
  const std::string name = std::to_string(id);
  Command(
      "resume " + name, [=](LabState& lab) { lab.campaign_control.Resume(kAda, name); },
      [=, this] {
        oracle_->Lift(name, "paused");
        paused_.erase(id);
      });
}

void SimulatedOperator::Command(const std::string& what, std::function<void(LabState&)> work,
                                std::function<void()> on_commit) {
  coordinator_->Post(
      {.work = std::move(work),
       .done = [=, this, on_commit = std::move(on_commit)](const std::optional<Error>& error) {
         stage_->Trace(fmt::format("operator: {}: {}", what, error ? error->what() : "done"));
         if (!error) on_commit();
       }});
}

}  // namespace paddock::simulation
