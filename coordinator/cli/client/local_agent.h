#pragma once

#include <filesystem>
#include <optional>

#include "proto/base/descriptor.h"
#include "proto/base/process.h"

namespace paddock {

// A `paddock-agent` child that serves this computer to the lab in a folder. It stops when this
// object goes, or when this process dies in any way.
class LocalAgent {
 public:
  explicit LocalAgent(std::filesystem::path lab_folder);
  LocalAgent(const LocalAgent&) = delete;
  LocalAgent& operator=(const LocalAgent&) = delete;
  // Waits for the agent to end its job and hand in the report.
  ~LocalAgent();

  // Starts the agent if none is running. Throws, with the end of its log, if it keeps failing.
  void KeepAlive();
  [[noreturn]] void GiveUp() const;

 private:
  void Start();

  std::filesystem::path lab_folder_;
  std::filesystem::path log_;
  std::optional<ChildProcess> process_;
  // The writing end of the agent's standard input.
  Descriptor lifeline_;
  int crashes_ = 0;
};

}  // namespace paddock
