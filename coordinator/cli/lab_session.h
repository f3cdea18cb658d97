#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include "coordinator/cli/lab_client.h"
#include "coordinator/cli/local_agent.h"
#include "coordinator/rpc/coordinator.h"

namespace paddock {

// The lab that a command is about.
struct LabFolder {
  std::filesystem::path path;
  // Whether --data named it.
  bool named = false;
  // How the user called this program.
  std::string program;

  // A command line for this lab, such as `paddock --data 'my lab' results`.
  [[nodiscard]] std::string Command(const std::string& arguments) const;
  // How this program would run a coordinator there.
  [[nodiscard]] CoordinatorOptions Options(v1::Endpoint::Purpose purpose) const;
};

// What was built beside this program: the harness and the engine.
std::filesystem::path ShareFolder();

// A word that a shell reads back as it is.
std::string ShellWord(const std::string& word);

// What a command needs of the lab.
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
};

// A connection to whoever holds the lab's folder, which is this process if nobody else does.
class LabSession {
 public:
  LabSession(const LabFolder& folder, Need need);

  [[nodiscard]] const LabClient& client() const { return *client_; }
  // Whether the coordinator is in this process.
  [[nodiscard]] bool owns_lab() const { return coordinator_ != nullptr; }
  // Whether it is `serve`, which goes on with its campaigns when this command ends.
  [[nodiscard]] bool served() const { return served_; }
  // Call now and then during a campaign.
  void KeepAgentAlive();

 private:
  bool TryConnect(const LabFolder& folder, Need need);
  [[nodiscard]] bool HasDevice() const;
  void AwaitLocalAgent();

  // The agent goes first, while there is still a coordinator to take its last report.
  std::unique_ptr<Coordinator> coordinator_;
  std::unique_ptr<LabClient> client_;
  std::unique_ptr<LocalAgent> agent_;
  bool served_ = false;
};

// Runs `command`, and again in a new session if another command that held the lab ends meanwhile.
// It must be safe to repeat.
void WithLab(const LabFolder& folder, Need need, const std::function<void(LabSession&)>& command);

}  // namespace paddock
