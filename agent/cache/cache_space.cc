#include "agent/cache/cache_space.h"

#include <fmt/core.h>

#include <algorithm>

#include "agent/base/log.h"
#include "agent/base/read_files.h"
#include "proto/base/error.h"
#include "proto/base/quantities.h"
#include "proto/wire/digest.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;
using Sizes = CacheSpace::Sizes;

// Left free for browser profiles, reports and the rest of the computer.
constexpr std::uint64_t kReserveBytes = 2'000'000'000;

// A whole file, or a partial one.
struct Entry {
  fs::path path;
  std::string sha256;
  std::uint64_t bytes = 0;
  fs::file_time_type used_at;
};

std::vector<Entry> LeastRecentlyUsedFirst(const fs::path& folder) {
  std::vector<Entry> entries;
  for (const fs::path& path : ListFolder(folder)) {
    // Another job's download may be renamed meanwhile.
    std::error_code gone;
    const std::uint64_t bytes = fs::file_size(path, gone);
    if (gone || !IsSha256Hex(path.stem().string())) continue;
    entries.push_back({path, path.stem(), bytes, fs::last_write_time(path, gone)});
  }
  std::ranges::stable_sort(entries, {}, &Entry::used_at);
  return entries;
}

std::uint64_t Total(const Sizes& files) {
  std::uint64_t total = 0;
  for (const auto& [sha256, bytes] : files) total += bytes;
  return total;
}

// Deletes entries other than `kept` until the rest fit into `spare_bytes`.
void Evict(std::vector<Entry> entries, const Sizes& kept, std::uint64_t spare_bytes) {
  std::erase_if(entries, [&](const Entry& entry) { return kept.contains(entry.sha256); });
  std::uint64_t bytes = 0;
  for (const Entry& entry : entries) bytes += entry.bytes;
  for (const Entry& entry : entries) {
    if (bytes <= spare_bytes) break;
    LogInfo(fmt::format("evicting {} ({}) to make room", entry.path.filename().string(),
                        FormatSize(entry.bytes)));
    fs::remove(entry.path);
    bytes -= entry.bytes;
  }
}

}  // namespace

CacheSpace::Claim CacheSpace::MakeRoom(const std::vector<v1::Artifact>& needed,
                                       const std::vector<v1::Artifact>& wanted) {
  const std::scoped_lock lock(mutex_);
  const std::vector<Entry> entries = LeastRecentlyUsedFirst(folder_);
  std::uint64_t cached_bytes = 0;
  for (const Entry& entry : entries) cached_bytes += entry.bytes;
  const Room room = RoomFor(cached_bytes);

  Sizes kept = ClaimedFiles();
  Sizes claim;
  bool fetches = false;
  const auto is_cached = [&](const v1::Artifact& file) {
    return fs::exists(folder_ / file.sha256());
  };
  const auto take = [&](const v1::Artifact& file) {
    kept[file.sha256()] = claim[file.sha256()] = file.size_bytes();
    fetches = fetches || !is_cached(file);
  };
  const auto fits = [&](const v1::Artifact& file) {
    return kept.contains(file.sha256()) || Total(kept) + file.size_bytes() <= room.bytes;
  };

  std::ranges::for_each(needed, take);
  if (fetches && Total(kept) > room.bytes) {
    const std::uint64_t others = Total(kept) - Total(claim);
    throw Error(ErrorCode::kResourceExhausted,
                fmt::format("the job's files take {}, and the agent's cache has room for {}: {}",
                            FormatSize(Total(claim)),
                            FormatSize(room.bytes - std::min(room.bytes, others)), room.reason));
  }
  // What is here already comes first, and gives way only to the job's own files.
  for (const v1::Artifact& file : wanted) {
    if (is_cached(file) && (!fetches || fits(file))) take(file);
  }
  for (const v1::Artifact& file : wanted) {
    if (fits(file)) take(file);
  }
  if (fetches) Evict(entries, kept, room.bytes - std::min(room.bytes, Total(kept)));

  // A file's date is that of its last use, so that the order outlasts the process.
  for (const auto& [sha256, bytes] : claim) {
    std::error_code not_fetched_yet;
    fs::last_write_time(folder_ / sha256, fs::file_time_type::clock::now(), not_fetched_yet);
  }
  Claim shared = std::make_shared<const Sizes>(std::move(claim));
  claims_.push_back(shared);
  return shared;
}

CacheSpace::Room CacheSpace::RoomFor(std::uint64_t cached_bytes) const {
  const fs::space_info disk = limits_.read_disk(folder_);
  const std::uint64_t reserve = std::min<std::uint64_t>(kReserveBytes, disk.capacity / 10);
  const std::uint64_t usable = cached_bytes + disk.available;
  const std::uint64_t on_disk = usable - std::min(usable, reserve);
  if (limits_.cap_bytes && *limits_.cap_bytes <= on_disk) {
    return {*limits_.cap_bytes, "raise --cache-size or PADDOCK_CACHE_SIZE"};
  }
  return {on_disk, fmt::format("its disk has {} free, and {} must stay free",
                               FormatSize(disk.available), FormatSize(reserve))};
}

CacheSpace::Sizes CacheSpace::ClaimedFiles() {
  claims_.remove_if([](const auto& claim) { return claim.expired(); });
  Sizes files;
  for (const auto& held : claims_) {
    if (const Claim claim = held.lock()) files.insert(claim->begin(), claim->end());
  }
  return files;
}

}  // namespace paddock::agent
