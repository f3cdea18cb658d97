#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "coordinator/cli/client/lab_client.h"
#include "coordinator/cli/client/lab_folder.h"
#include "coordinator/cli/client/local_agent.h"
#include "proto/base/error.h"

namespace paddock {

class Coordinator;

// What a command needs of the lab. A remote lab is being served, and so meets every need.
enum class Need : std::uint8_t {
  // Its data. The lab is made if there is none.
  kData,
  kExistingData,
  // Also this computer as a device, unless `serve` has the lab.
  kDevices,
  // Also jobs being dispatched.
  kDispatch,
  // A running `serve`.
  kServe,
  // Another process that dispatches, however long it takes to come.
  kDispatcher,
};

// What the holder of the folder has published. Empty while it is starting or stopping, and out of
// date if it was killed.
v1::Endpoint PublishedEndpoint(const LabFolder& folder);

// A connection to a remote lab, or to whoever holds the lab's folder, which is this process if
// nobody else does.
class LabSession {
 public:
  LabSession(LabFolder folder, Need need);
  LabSession(const LabSession&) = delete;
  LabSession& operator=(const LabSession&) = delete;
  ~LabSession();

  [[nodiscard]] const LabClient& client() const { return client_; }
  // As HOST:PORT.
  [[nodiscard]] const std::string& address() const {
    return endpoint_.operator_credentials().address();
  }
  // Whether the coordinator is in this process.
  [[nodiscard]] bool owns_lab() const { return coordinator_ != nullptr; }
  // Whether it is `serve`, which goes on with its campaigns when this command ends.
  [[nodiscard]] bool served() const { return endpoint_.purpose() == v1::Endpoint::PURPOSE_SERVE; }
  // Whether it is `serve` or `run`.
  [[nodiscard]] bool dispatches() const {
    return endpoint_.purpose() > v1::Endpoint::PURPOSE_QUERY;
  }
  // False for a remote lab that has not been heard from.
  [[nodiscard]] bool reached() const { return reached_; }
  // Whether a call failed because its coordinator has gone, and not by that coordinator's word.
  [[nodiscard]] bool WasCutOff(const Error& error) const;
  // The failure of a call, with its fix.
  [[nodiscard]] Error Explain(const Error& error, bool cut_off) const;
  // Keeps the agent running, and a login fresh. Call at each word of a campaign's progress.
  void KeepAlive();

 private:
  void Connect(v1::Endpoint endpoint);
  void ConnectToRemote();
  bool TryConnect(Need need);
  [[nodiscard]] bool HolderChanged() const;
  [[nodiscard]] bool HasDevice() const;
  void AwaitLocalAgent();

  LabFolder folder_;
  v1::Endpoint endpoint_;
  bool reached_ = true;
  std::chrono::steady_clock::time_point next_renewal_;
  // The agent goes first, while there is still a coordinator to take its last report.
  std::unique_ptr<Coordinator> coordinator_;
  LabClient client_;
  std::unique_ptr<LocalAgent> agent_;
};

using LabWork = std::function<void(LabSession&)>;

// Does `work`, and again in a new session if another command that held the lab ends meanwhile. It
// must be safe to repeat.
void WithLab(const LabFolder& folder, Need need, const LabWork& work);

// The same, but once it has reached `serve` it outlasts any loss of it, and never takes the folder,
// which would keep `serve` from starting again. While `under_way` is true, it also outlasts a
// `serve` that can't answer for now, as on a full disk.
void StayWithLab(const LabFolder& folder, Need need, const bool& under_way, const LabWork& work);

// A lab that is empty or not there has an empty listing, but a campaign that is named must be
// there.
void WithCampaign(const LabFolder& folder, const std::string& campaign,
                  const std::function<void(const LabClient&)>& read);

// Makes one call to a lab that is there already, and gives the answer.
template <typename Call>
auto AskLab(const LabFolder& folder, const Call& call) {
  std::invoke_result_t<Call, const LabClient&> answer;
  WithLab(folder, Need::kExistingData,
          [&](LabSession& session) { answer = call(session.client()); });
  return answer;
}

}  // namespace paddock
