#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>

#include "proto/base/descriptor.h"

namespace paddock {

// What a lock is wanted for.
struct LockPurpose {
  // The start of its files' names.
  std::string subject;
  // Whether others may have it meanwhile, if they too will share.
  bool shared = false;
};

inline LockPurpose MeasuringComputer() { return {.subject = "paddock"}; }
inline LockPurpose FeedingPhones() { return {.subject = "paddock", .shared = true}; }
inline LockPurpose DoingChores() { return FeedingPhones(); }
// A job on the computer itself has this too, from when it has its files. Until then a coordinator
// may send files, since that very job may be waiting for them.
inline LockPurpose KeepingQuiet() { return {.subject = "paddock-quiet"}; }
inline LockPurpose SendingFiles() { return {.subject = "paddock-quiet", .shared = true}; }
// Every agent on a computer sees the same phones, under the same keys.
inline LockPurpose UsingPhone(const std::string& key) { return {.subject = "paddock-" + key}; }

// A right to this computer or to one of its phones, among the agents of all users. It ends with the
// object or the process. While both wait, those that share and those that don't take turns.
// deploy/setup/turns.sh takes the same lock for the build scripts.
class MachineLock {
 public:
  // Blocks until it has the lock, and calls `on_wait` if that takes more than a moment. It calls
  // `on_retry` a few times a second meanwhile, which may throw to give up.
  MachineLock(
      const std::filesystem::path& folder, const std::function<void()>& on_wait,
      const std::stop_token& stop, const LockPurpose& purpose = MeasuringComputer(),
      const std::function<void()>& on_retry = [] {});

  // Not so where the folder is read-only, as in a container, and no agent has made the lock there.
  static bool IsWithinReach(const std::filesystem::path& folder, const LockPurpose& purpose);

  // For brief work: takes the lock if that can be done at once, ahead of any who wait.
  static std::optional<MachineLock> Try(const std::filesystem::path& folder,
                                        const LockPurpose& purpose);

 private:
  explicit MachineLock(Descriptor file) : file_(std::move(file)) {}

  Descriptor file_;
};

// The folder in which every agent on this computer looks for the lock.
std::filesystem::path MachineLockFolder();

}  // namespace paddock
