#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "coordinator/results/states.h"
#include "coordinator/service/campaigns/open_campaigns.h"
#include "coordinator/service/devices/agent_connections.h"
#include "paddock/v1/lab.pb.h"

namespace paddock {

struct DeviceCensus {
  std::string name;
  std::string device_class;
  DeviceState state = DeviceState::kIdle;
  bool connected = false;
  std::optional<WallTime> last_seen;
  std::optional<WallTime> certificate_ends_at;
  std::map<JobState, std::uint64_t> attempts;
};

// The lab at one moment, in numbers.
struct Census {
  std::size_t agents = 0;
  std::map<DeviceState, std::size_t> devices_by_state;
  std::map<CampaignStatus, std::size_t> campaigns_by_state;
  std::uint64_t jobs_left = 0;
  bool writable = true;
  Counts counts;
  // But for those that are retired or revoked.
  std::vector<DeviceCensus> devices;
};

// Says what campaigns and devices are doing, and why they wait. It writes nothing.
class LabStatus {
 public:
  LabStatus(const ProcessState& process, const AgentConnections& connections,
            const DeviceRegistry& devices, const Scheduler& scheduler,
            const OpenCampaigns& campaigns)
      : process_(process),
        connections_(connections),
        devices_(devices),
        scheduler_(scheduler),
        campaigns_(campaigns) {}

  // For a campaign that has finished, only that. It has no time left while a device waits for
  // something other than this campaign's own jobs.
  [[nodiscard]] v1::WatchCampaignResponse Progress(CampaignId id) const;
  // Turns the store's "stopped" into "running", where it is, and counts the jobs left as Progress()
  // does, with the checks and the repeats that are due.
  void UpdateState(v1::CampaignSummary& summary) const;
  [[nodiscard]] v1::Device Describe(DeviceId device) const;
  [[nodiscard]] v1::GetDeviceResponse Show(DeviceId device) const;
  [[nodiscard]] Census TakeCensus() const;
  // Of one that is not connected. Absent where that is not known.
  [[nodiscard]] std::optional<WallTime> LastSeen(const KnownDevice& device) const;

 private:
  // Why a queue is not running a job. Those that an operator can do something about come first.
  enum class Holdup : std::uint8_t {
    kBrowser,
    kOffline,
    kDrained,
    kStore,
    kPaused,
    kNotDispatched,
    kStopping,
    kHealthCheck,
    kProfile,
    kNone,
    kAgent,
    kOtherCampaign,
  };

  static const char* InGeneral(Holdup holdup);
  [[nodiscard]] Holdup HoldupOf(QueueId queue) const;
  [[nodiscard]] std::string WaitingFor(QueueId queue) const;
  [[nodiscard]] std::string WaitingForBrowser(QueueId queue) const;
  [[nodiscard]] v1::DeviceActivity ActivityOf(QueueId queue) const;
  [[nodiscard]] CampaignStatus StateOf(CampaignId id) const;
  [[nodiscard]] DeviceState StateOf(const KnownDevice& device) const;
  [[nodiscard]] std::string StatusOf(const KnownDevice& device) const;
  [[nodiscard]] std::string Doing(const KnownDevice& device) const;
  [[nodiscard]] std::string Absence(const KnownDevice& device) const;

  const ProcessState& process_;
  const AgentConnections& connections_;
  const DeviceRegistry& devices_;
  const Scheduler& scheduler_;
  const OpenCampaigns& campaigns_;
};

}  // namespace paddock
