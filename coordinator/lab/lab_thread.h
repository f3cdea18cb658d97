#pragma once

#include <condition_variable>
#include <filesystem>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "coordinator/lab/dispatcher.h"

namespace paddock {

// The one thread that changes the lab. It runs work in the order posted, and all the work that is
// waiting shares one transaction, and so one sync of the disk.
class LabThread {
 public:
  using Work = std::function<void(Dispatcher&)>;
  // Called on this thread, once the work is durable or has failed. It must not block.
  using Done = std::function<void(const std::optional<Error>&)>;

  LabThread(const std::filesystem::path& database_file, bool serves_all);
  LabThread(const LabThread&) = delete;
  LabThread& operator=(const LabThread&) = delete;
  // Finishes the work that was posted.
  ~LabThread();

  void Post(Work work, Done done);
  // Waits until the work is durable, or throws its Error.
  void Call(Work work);

 private:
  struct Task {
    Work work;
    Done done;
    std::optional<Error> error;
  };

  void Loop();
  void Run(std::vector<Task>& batch);

  Database database_;
  Dispatcher dispatcher_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<Task> waiting_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace paddock
