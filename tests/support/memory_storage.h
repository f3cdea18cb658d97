#pragma once

#include <cstddef>
#include <limits>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "agent/connection/storage.h"
#include "proto/base/error.h"

namespace paddock {

// An agent's disk, for one thread.
class MemoryStorage final : public agent::Storage {
 public:
  // It then has room only for as much as is removed.
  void Fill() { capacity_ = Used(); }
  void Free() { capacity_ = kUnlimited; }

  void MakeFolder(const Path& /*folder*/) override {}
  [[nodiscard]] std::vector<Path> List(const Path& folder) const override {
    std::vector<Path> found;
    for (const auto& [name, bytes] : files_) {
      if (Path(name).parent_path() == folder) found.emplace_back(name);
    }
    return found;
  }
  [[nodiscard]] bool Exists(const Path& file) const override { return files_.contains(file); }
  [[nodiscard]] std::string Read(const Path& file) const override { return files_.at(file); }
  void Write(const Path& file, std::string_view bytes) override {
    if (Used() + bytes.size() > capacity_) {
      throw Error(ErrorCode::kResourceExhausted, "the disk is full");
    }
    files_[file] = bytes;
  }
  void Rename(const Path& from, const Path& to) override {
    files_[to] = Read(from);
    Remove(from);
  }
  bool Remove(const Path& file) override { return files_.erase(file) > 0; }

 private:
  static constexpr std::size_t kUnlimited = std::numeric_limits<std::size_t>::max();

  [[nodiscard]] std::size_t Used() const {
    std::size_t used = 0;
    for (const auto& [name, bytes] : files_) used += bytes.size();
    return used;
  }

  std::map<std::string, std::string> files_;
  std::size_t capacity_ = kUnlimited;
};

}  // namespace paddock
