#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "coordinator/campaign/placement.h"
#include "coordinator/lab/fleet.h"
#include "coordinator/scheduler/scheduler.h"
#include "coordinator/store/campaign_store.h"

namespace paddock {

// Time and chance, which a test can supply.
struct World {
  std::function<Instant()> now;
  std::function<WallTime()> wall_time;
  std::function<std::string()> new_id;
};

// Joins agents, scheduler and store. It is not thread-safe. Its owner makes each call inside a
// transaction, and then calls either Committed or RolledBack. A plain Error from a call means that
// the call changed nothing.
class Dispatcher {
 public:
  // Unless it `serves_all`, it dispatches only the campaigns that it is told to.
  Dispatcher(Database& database, World world, bool serves_all);

  // Reads the unfinished campaigns, unless they are in memory. Call first in each transaction.
  void Load();
  // Only now do agents hear of what was decided.
  void Committed();
  // Forgets all that is in memory, and has the agents connect again.
  void RolledBack(const Error& reason);

  void Receive(const std::shared_ptr<AgentLink>& link, const v1::AttendRequest& message);
  void Disconnect(const AgentLink& link) { fleet_.Detach(link); }
  v1::SubmitReportResponse AcceptReport(const std::string& agent, const v1::Report& report);
  // Whether the agent holds a job of a campaign with that file.
  [[nodiscard]] bool Needs(const std::string& agent, const std::string& sha256);
  void ExpireLeases();

  CampaignId Submit(const v1::Campaign& campaign, std::string_view file);
  void Dispatch(CampaignId id);
  [[nodiscard]] v1::WatchCampaignResponse Progress(CampaignId id);
  [[nodiscard]] std::vector<LabDevice> Devices();

  [[nodiscard]] const Scheduler& scheduler() const { return *scheduler_; }
  [[nodiscard]] Database& database() { return *database_; }

 private:
  struct OpenCampaign {
    v1::Campaign pinned;
    std::map<DeviceId, v1::DeviceDescription> devices;
    std::set<std::string> artifacts;
  };

  void Open(CampaignId id);
  void TakeInventory(const std::shared_ptr<AgentLink>& link, const v1::Inventory& inventory);
  void TakeHeartbeat(const std::shared_ptr<AgentLink>& link, const v1::Heartbeat& heartbeat);
  void Offer(DeviceId device);
  void Settle(const Lease& lease, const v1::Report& report);
  void EndLease(const Lease& lease, const Outcome& outcome);
  void Lose(const Lease& lease, const std::string& how);
  v1::DeviceActivity ActivityOf(CampaignId id, DeviceId device);

  Database* database_;
  World world_;
  bool serves_all_;
  std::set<CampaignId> dispatched_;
  store::JobJournal journal_;
  std::unique_ptr<Scheduler> scheduler_;
  std::map<CampaignId, OpenCampaign> campaigns_;
  Fleet fleet_;
  std::vector<std::pair<std::shared_ptr<AgentLink>, v1::AttendResponse>> outbox_;
};

}  // namespace paddock
