#pragma once

#include <filesystem>
#include <functional>
#include <stop_token>

#include "agent/descriptor.h"

namespace paddock::agent {

// The sole right to measure this computer, among the agents of all users. It ends with the object
// or the process.
class MachineLock {
 public:
  // Blocks until it has the lock, and first calls `on_wait` if that isn't at once.
  MachineLock(const std::filesystem::path& folder, const std::function<void()>& on_wait,
              const std::stop_token& stop);

 private:
  Descriptor file_;
};

// The folder in which every agent on this computer looks for the lock.
std::filesystem::path MachineLockFolder();

}  // namespace paddock::agent
