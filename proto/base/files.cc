#include "proto/base/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "proto/base/error.h"
#include "proto/base/random_id.h"

namespace paddock {

namespace fs = std::filesystem;

File::File(fs::path path, int flags)
    : path_(std::move(path)),
      descriptor_(open(path_.c_str(), flags | O_CLOEXEC, S_IRUSR | S_IWUSR)) {
  if (descriptor() < 0) Fail("open");
}

File File::OpenToRead(const fs::path& path) { return {path, O_RDONLY}; }

File File::OpenToAppend(const fs::path& path) { return {path, O_RDWR | O_CREAT | O_APPEND}; }

void File::Fail(std::string_view action) const {
  const int cause = errno;
  const bool disk_full = cause == ENOSPC || cause == EDQUOT;
  throw Error(disk_full ? ErrorCode::kResourceExhausted : ErrorCode::kInternal,
              fmt::format("can't {} {}: {}", action, path_.string(),
                          std::generic_category().message(cause)));
}

std::uint64_t File::Size() const {
  struct stat status = {};
  if (fstat(descriptor(), &status) != 0) Fail("examine");
  return status.st_size;
}

std::string File::Read(std::uint64_t offset, std::size_t length) const {
  std::string bytes(length, '\0');
  std::size_t filled = 0;
  while (filled < length) {
    const ssize_t count =
        pread(descriptor(), &bytes[filled], length - filled, static_cast<off_t>(offset + filled));
    if (count == 0) break;
    if (count > 0) {
      filled += count;
    } else if (errno != EINTR) {
      Fail("read");
    }
  }
  bytes.resize(filled);
  return bytes;
}

void File::Append(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor(), bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(count);
    } else if (errno != EINTR) {
      Fail("write");
    }
  }
}

void File::Clear() {
  if (ftruncate(descriptor(), 0) != 0) Fail("empty");
}

void File::Sync() {
#ifdef F_FULLFSYNC
  // On macOS, fsync() leaves the bytes in the drive's cache. Some file systems offer no more.
  if (fcntl(descriptor(), F_FULLFSYNC) == 0) return;
#endif
  if (fsync(descriptor()) != 0) Fail("sync");
}

bool File::TryLock() {
  if (flock(descriptor(), LOCK_EX | LOCK_NB) == 0) return true;
  if (errno != EWOULDBLOCK) Fail("lock");
  return false;
}

std::string ReadFile(const fs::path& path) {
  const File file = File::OpenToRead(path);
  return file.Read(0, file.Size());
}

void RenameDurably(const fs::path& from, const fs::path& to) {
  File::OpenToRead(from).Sync();
  fs::rename(from, to);
  File::OpenToRead(fs::absolute(to).parent_path()).Sync();
}

void WriteFileDurably(const fs::path& path, std::string_view content) {
  const fs::path draft = path.parent_path() / ("." + RandomId());
  try {
    File::OpenToAppend(draft).Append(content);
    RenameDurably(draft, path);
  } catch (...) {
    std::error_code ignored;
    fs::remove(draft, ignored);
    throw;
  }
}

void MakePrivateFolder(const fs::path& path) {
  std::error_code error;
  if (fs::create_directories(path, error)) fs::permissions(path, fs::perms::owner_all);
  if (error) {
    throw Error(ErrorCode::kInternal,
                fmt::format("can't make the folder {}: {}", path.string(), error.message()));
  }
}

}  // namespace paddock
