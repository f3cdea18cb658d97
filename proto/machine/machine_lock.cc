#include "proto/machine/machine_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "proto/base/error.h"
#include "proto/base/waiting.h"

namespace paddock {
namespace {

namespace fs = std::filesystem;

// flock() can wait, but then nothing can stop it.
constexpr std::chrono::milliseconds kRetryDelay{250};
// About what a look at the phones takes.
constexpr std::chrono::seconds kMoment{1};

// In a shared folder, Linux refuses O_CREAT on another user's file, so it is only ever used to
// make a new one. Reading is all the permission that a lock needs.
Descriptor OpenShared(const fs::path& path) {
  constexpr int kFlags = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
  constexpr mode_t kReadableByAll = 0644;
  Descriptor file(open(path.c_str(), kFlags | O_CREAT | O_EXCL, kReadableByAll));
  if (file.get() >= 0) {
    fchmod(file.get(), kReadableByAll);  // Whatever the umask.
    return file;
  }
  const int cause = errno;
  file = Descriptor(open(path.c_str(), kFlags));
  if (file.get() < 0) ThrowSystemError("open " + path.string(), cause == EEXIST ? errno : cause);
  return file;
}

std::optional<Descriptor> TryLock(const fs::path& path, bool shared) {
  Descriptor file = OpenShared(path);
  if (flock(file.get(), (shared ? LOCK_SH : LOCK_EX) | LOCK_NB) == 0) return file;
  if (errno != EWOULDBLOCK) ThrowSystemError("lock " + path.string());
  return std::nullopt;
}

fs::path HeldFile(const fs::path& folder, const LockPurpose& purpose) {
  return folder / (purpose.subject + "-measuring.lock");
}

fs::path LineFile(const fs::path& folder, const LockPurpose& purpose) {
  return folder / (purpose.subject + "-next.lock");
}

}  // namespace

MachineLock::MachineLock(const fs::path& folder, const std::function<void()>& on_wait,
                         const std::stop_token& stop, const LockPurpose& purpose,
                         const std::function<void()>& on_retry) {
  Clock::time_point tell_at = Clock::now() + kMoment;
  const auto lock = [&](const fs::path& path) {
    for (;;) {
      if (std::optional<Descriptor> file = TryLock(path, purpose.shared)) return *std::move(file);
      if (Clock::now() >= tell_at) {
        tell_at = kNever;
        on_wait();
      }
      SleepFor(kRetryDelay, stop);
      ThrowIfStopped(stop);
      on_retry();
    }
  };
  // Whoever waits holds the first lock, so a busy agent can't take the second back at once. Those
  // that share wait together, and so all get in before the next that doesn't.
  const Descriptor next_in_line = lock(LineFile(folder, purpose));
  file_ = lock(HeldFile(folder, purpose));
}

bool MachineLock::IsWithinReach(const fs::path& folder, const LockPurpose& purpose) {
  try {
    OpenShared(LineFile(folder, purpose));
    OpenShared(HeldFile(folder, purpose));
    return true;
  } catch (const Error&) {
    return false;
  }
}

std::optional<MachineLock> MachineLock::Try(const fs::path& folder, const LockPurpose& purpose) {
  std::optional<Descriptor> file = TryLock(HeldFile(folder, purpose), purpose.shared);
  return file ? std::optional(MachineLock(*std::move(file))) : std::nullopt;
}

fs::path MachineLockFolder() {
#ifdef __APPLE__
  // macOS deletes what lies in /tmp for three days.
  return "/var/tmp";
#else
  // /run/lock is never tidied, and services share it even where each has a /tmp of its own. The
  // choice must not depend on who asks.
  std::error_code ignored;
  const fs::file_status status = fs::status("/run/lock", ignored);
  const bool open_to_all = fs::is_directory(status) &&
                           (status.permissions() & fs::perms::others_write) != fs::perms::none;
  return open_to_all ? "/run/lock" : "/tmp";
#endif
}

}  // namespace paddock
