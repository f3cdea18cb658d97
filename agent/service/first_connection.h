// How an agent's latest start went, as a file in its data folder, so that `join --service` learns
// it from the service itself.
#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "proto/base/waiting.h"

namespace paddock::agent {

// The agent's side. It writes nothing after the first connection, and never throws.
class StartStatus {
 public:
  explicit StartStatus(std::filesystem::path data_folder);

  void Connected();
  // It will try again.
  void Failed(const std::string& error) const;
  void Exited(const std::string& error) const;

 private:
  void Write(std::string_view state, const std::string& error) const;

  std::filesystem::path data_folder_;
  std::chrono::system_clock::time_point started_at_ = std::chrono::system_clock::now();
  bool has_connected_ = false;
};

struct ConnectionWait {
  // An agent that started before this is not the one to wait for.
  std::chrono::system_clock::time_point since;
  // For the first word. An agent may wait for a GPU's driver, browsers and phones, and only then
  // for the lab's welcome.
  Clock::duration start_limit = std::chrono::minutes(3);
  // From its first failure.
  Clock::duration retry_limit;
};

struct StartFailure {
  // The agent's own last error, or that it gave none.
  std::string error;
  // Whether it got as far as trying the network.
  bool tried_to_connect = false;
};

// Returns nothing once the agent has connected.
std::optional<StartFailure> AwaitFirstConnection(const std::filesystem::path& data_folder,
                                                 const ConnectionWait& wait);

}  // namespace paddock::agent
