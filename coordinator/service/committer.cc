#include "coordinator/service/committer.h"

#include <fmt/core.h>

namespace paddock {
namespace {

constexpr std::chrono::seconds kTrialInterval{1};
// Room for some reports, so that an outage doesn't end only to start again.
constexpr int kTrialBytes = 256 << 10;

}  // namespace

void Committer::Run(std::span<Task> batch) {
  if (outage_ && dispatcher_->environment().now() >= next_trial_) TryToRecover();
  const auto attempt = [&] { Attempt(batch); };
  // The second try is within the outage that the first has started.
  if (!TryCommit(attempt) && !TryCommit(attempt)) {
    for (Task& task : batch) task.error = outage_;
  }
  for (const Task& task : batch) {
    if (task.done) task.done(task.error);
  }
}

bool Committer::TryCommit(const std::function<void()>& work) {
  Database& database = dispatcher_->database();
  try {
    database.Execute("BEGIN");
    dispatcher_->Load();
    work();
    database.Execute("COMMIT");
  } catch (const std::exception& failure) {
    database.RollBack();
    const Error error(ErrorCode::kUnavailable,
                      fmt::format("the coordinator can store nothing for now: {}", failure.what()));
    if (!outage_) dispatcher_->environment().log(error.what());
    outage_ = error;
    next_trial_ = dispatcher_->environment().now() + kTrialInterval;
    ++failures_;
    dispatcher_->RolledBack(Error(ErrorCode::kUnavailable, failure.what()));
    return false;
  }
  dispatcher_->Committed();
  return true;
}

void Committer::Attempt(std::span<Task> batch) {
  for (Task& task : batch) {
    task.error = task.disk == Disk::kNeeded ? outage_ : std::nullopt;
    if (task.error) continue;
    try {
      task.work(*dispatcher_);
    } catch (const StoreError&) {
      throw;
    } catch (const Error& refusal) {
      task.error = refusal;
    }
  }
}

void Committer::TryToRecover() {
  next_trial_ = dispatcher_->environment().now() + kTrialInterval;
  Database& database = dispatcher_->database();
  try {
    database.Execute("INSERT INTO write_probe VALUES (randomblob(?))", kTrialBytes);
    database.Execute("DELETE FROM write_probe");
  } catch (const StoreError&) {
    database.TryToFreeLog();
    return;
  }
  if (!TryCommit([&] { dispatcher_->Recover(); })) return;
  outage_.reset();
  dispatcher_->environment().log("the coordinator can store again");
}

}  // namespace paddock
