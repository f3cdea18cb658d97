// The agent as a service of the system's. The build picks the implementation.
#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "agent/os/posix/process_tree.h"

namespace paddock::agent {

struct ServiceRequest {
  // The agent's.
  std::filesystem::path program;
  // Absent where the user named none.
  std::optional<std::filesystem::path> data_folder;
  // Of the command that asks.
  Environment environment;
  // For the whole computer, and run as `account`. Otherwise it is the asking user's own.
  bool system_wide = false;
  std::string account = "paddock-agent";
  // Where the system's folders are.
  std::filesystem::path root = "/";
};

// How to start the agent as the service's user, with its environment.
struct ServiceProcess {
  // All but the agent's arguments.
  std::vector<std::string> words;
  Environment environment;
};

struct ServiceHelp {
  // How to get a browser that the service can run.
  std::string browser_fix;
  // What may cut off a service though its user's own commands reach the lab, in whole sentences.
  // Empty where nothing is known to.
  std::string connection_fix;
  // How long a connection that has failed is still worth waiting for.
  std::chrono::seconds retry_limit;
};

// A service that is ready to be installed.
class Service {
 public:
  virtual ~Service() = default;

  // It exists, and belongs to the user that the service will run as.
  [[nodiscard]] virtual std::filesystem::path data_folder() const = 0;
  [[nodiscard]] virtual ServiceProcess process() const = 0;
  [[nodiscard]] virtual ServiceHelp help() const = 0;
  // Starts it, now and at every boot, in place of any earlier one. Returns what to tell the user.
  virtual std::string Install() = 0;
};

// Does all that needs no invite, so that what would fail fails here. Safe to repeat.
std::unique_ptr<Service> PrepareService(const ServiceRequest& request);

// What may cut this process off from its lab, if it is the service. Empty where nothing is known
// to.
std::string OwnConnectionFix();

}  // namespace paddock::agent
