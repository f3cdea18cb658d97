#pragma once

#include <atomic>
#include <functional>
#include <string>
#include <utility>

#include "coordinator/models/file_check.h"
#include "coordinator/service/transactions/lab_thread.h"

namespace paddock {

// Finds out whether the lab's own copy of a file is why an agent could not fetch it. Thread-safe.
class FileRepair {
 public:
  FileRepair(LabThread& thread, FileCheck& check, const std::atomic<bool>& stopping,
             std::function<void(const std::string&)> log)
      : thread_(thread), check_(check), stopping_(stopping), log_(std::move(log)) {}

  // Call it before a report of a failed fetch is accepted, which keeps that device waiting
  // meanwhile. Where the lab's copy is at fault, this mends it, and settles the attempt.
  void CheckFilesBehind(const std::string& agent, const v1::Report& report);

 private:
  LabThread& thread_;
  FileCheck& check_;
  const std::atomic<bool>& stopping_;
  std::function<void(const std::string&)> log_;
};

}  // namespace paddock
