#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>

#include "coordinator/cli/client/lab_session.h"

namespace paddock {

// For a command that stays, and reads the lab now and then. Calls that come together share a
// session, which then ends, so that `run` and `serve` can have the lab's folder. Thread-safe.
class LingeringSession {
 public:
  explicit LingeringSession(LabFolder folder);

  // Like WithLab.
  void Use(const LabWork& work);

 private:
  std::shared_ptr<LabSession> Take();
  void LetGoInTime(const std::stop_token& stop);

  LabFolder folder_;
  std::mutex mutex_;
  std::condition_variable_any opened_;
  std::shared_ptr<LabSession> session_;
  std::jthread timer_;
};

}  // namespace paddock
