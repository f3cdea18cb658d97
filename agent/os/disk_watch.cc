#include "agent/os/disk_watch.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <utility>

#include "proto/base/quantities.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::seconds kLookInterval{1};

// Less than the artifact cache leaves free, on a disk of any size.
std::uint64_t RoomToLaunch(const fs::space_info& disk) {
  return std::min<std::uint64_t>(500'000'000, disk.capacity / 20);
}

// A write fails before the last block is gone, and what failed may then be deleted.
bool IsFull(const fs::space_info& disk) { return disk.available < RoomToLaunch(disk) / 10; }

}  // namespace

void RequireRoomForBrowser(const fs::path& folder, const DiskReader& read_disk) {
  fs::path existing = fs::absolute(folder);
  while (!fs::exists(existing)) existing = existing.parent_path();
  const fs::space_info disk = read_disk(existing);
  if (disk.available >= RoomToLaunch(disk)) return;
  throw Error(ErrorCode::kResourceExhausted,
              fmt::format("the disk of {} has {} free, and a browser needs {}", folder.string(),
                          FormatSize(disk.available), FormatSize(RoomToLaunch(disk))));
}

DiskWatch::DiskWatch(fs::path folder, DiskReader read_disk)
    : folder_(std::move(folder)),
      read_disk_(std::move(read_disk)),
      ticker_(kLookInterval, [this] { Look(); }) {}

bool DiskWatch::Finish() {
  ticker_.Stop();
  return was_full_;
}

void DiskWatch::Look() {
  try {
    was_full_ = was_full_ || IsFull(read_disk_(folder_));
  } catch (const fs::filesystem_error&) {
    // The folder is gone or its disk is broken, which leaves a browser no better off.
    was_full_ = true;
  }
}

}  // namespace paddock::agent
