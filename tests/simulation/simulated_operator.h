#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "tests/simulation/simulated_coordinator.h"

namespace paddock::simulation {

v1::Campaign SampleHealthCheck();

// Submits campaigns, and steers them and the devices, with no regard for what state they are in.
class SimulatedOperator {
 public:
  using DevicesByAgent = std::map<std::string, std::vector<std::string>>;

  SimulatedOperator(Stage& stage, SimulatedCoordinator& coordinator, Oracle& oracle,
                    DevicesByAgent devices);

  void Submit();
  void Meddle();
  // A paused campaign is the one thing that may wait for ever.
  void ResumePausedCampaigns();

 private:
  v1::Campaign AnyCampaign();
  void SteerCampaign(CampaignId id);
  void SteerDevice(const std::string& agent, const std::string& device);
  void Resume(CampaignId id);
  // `on_commit` is called where the command took effect, whether or not anybody heard so.
  void Command(const std::string& what, std::function<void(LabState&)> work,
               std::function<void()> on_commit);

  Stage* stage_;
  SimulatedCoordinator* coordinator_;
  Oracle* oracle_;
  DevicesByAgent devices_;
  std::vector<v1::Campaign> submitted_;
  std::set<CampaignId> paused_;
};

}  // namespace paddock::simulation
