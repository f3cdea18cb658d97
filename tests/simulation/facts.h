// What really happened, as agents and operators saw it. The invariants hold the lab to this.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "paddock/v1/agent.pb.h"
#include "paddock/v1/campaign.pb.h"
#include "tests/simulation/stage.h"

namespace paddock::simulation {

struct AttemptFacts {
  std::string device;
  // Zero for a health check.
  CampaignId campaign = 0;
  v1::Job job;
  // Its place among all that the device was given.
  std::size_t turn = 0;
  // The browser's launch, and the job's end.
  Instant launched_at;
  Instant ended_at;
  // How far the agent's clock was out at each.
  Duration skew_at_launch{};
  Duration skew_at_end{};
  bool begun = false;
  // Whether its agent has been told so.
  bool revoked = false;
  // Whether its agent ran it and was in touch all along.
  bool untroubled = false;
  std::optional<v1::Report> report;
  bool acknowledged = false;
};

struct CampaignFacts {
  v1::Campaign submitted;
  bool cancelled = false;
};

struct DeviceFacts {
  std::vector<const AttemptFacts*> attempts;
  // Each slug from `not_run` for which it has given cause.
  std::set<std::string> excuses;
};

struct Facts {
  std::map<std::string, AttemptFacts> attempts;
  std::map<CampaignId, CampaignFacts> campaigns;
  // By name.
  std::map<std::string, DeviceFacts> devices;
};

inline std::string DeviceName(const std::string& agent, const std::string& key) {
  return agent + "-" + key;
}

}  // namespace paddock::simulation
