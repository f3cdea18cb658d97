#include "coordinator/lab/lab_thread.h"

#include <future>
#include <utility>

#include "coordinator/store/migrations.h"
#include "proto/common/digest.h"

namespace paddock {
namespace {

constexpr std::chrono::seconds kLeaseCheckInterval{1};

}  // namespace

LabThread::LabThread(const std::filesystem::path& database_file, bool serves_all)
    : database_(database_file),
      dispatcher_(database_,
                  {.now = [] { return std::chrono::steady_clock::now(); },
                   .wall_time = WallNow,
                   .new_id = RandomId},
                  serves_all) {
  Migrate(database_);
  thread_ = std::thread(&LabThread::Loop, this);
}

LabThread::~LabThread() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

void LabThread::Post(Work work, Done done) {
  const std::scoped_lock lock(mutex_);
  waiting_.push_back({.work = std::move(work), .done = std::move(done)});
  wake_.notify_one();
}

void LabThread::Call(Work work) {
  const auto outcome = std::make_shared<std::promise<std::optional<Error>>>();
  auto future = outcome->get_future();
  Post(std::move(work),
       [outcome](const std::optional<Error>& error) { outcome->set_value(error); });
  if (const std::optional<Error> error = future.get()) throw Error(*error);
}

void LabThread::Loop() {
  Instant next_check = std::chrono::steady_clock::now() + kLeaseCheckInterval;
  while (true) {
    std::vector<Task> batch;
    {
      std::unique_lock lock(mutex_);
      wake_.wait_until(lock, next_check, [&] { return stopping_ || !waiting_.empty(); });
      if (stopping_ && waiting_.empty()) return;
      batch.swap(waiting_);
    }
    // After the heartbeats that were waiting, so that a slow disk loses no lease.
    if (const Instant now = std::chrono::steady_clock::now(); now >= next_check) {
      next_check = now + kLeaseCheckInterval;
      batch.push_back({.work = &Dispatcher::ExpireLeases});
    }
    Run(batch);
    for (const Task& task : batch) {
      if (task.done) task.done(task.error);
    }
  }
}

void LabThread::Run(std::vector<Task>& batch) {
  try {
    database_.Execute("BEGIN");
    dispatcher_.Load();
    for (Task& task : batch) {
      try {
        task.work(dispatcher_);
      } catch (const StoreError&) {
        throw;
      } catch (const Error& refusal) {
        task.error = refusal;
      }
    }
    database_.Execute("COMMIT");
    dispatcher_.Committed();
  } catch (const std::exception& failure) {
    const Error error(ErrorCode::kUnavailable, failure.what());
    database_.RollBack();
    dispatcher_.RolledBack(error);
    for (Task& task : batch) task.error = error;
  }
}

}  // namespace paddock
