#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace paddock::agent {

// Files that outlast a crash. Calls block, and throw when they fail. Thread-safe for different
// files.
class Storage {
 public:
  using Path = std::filesystem::path;

  virtual ~Storage() = default;

  virtual void MakeFolder(const Path& folder) = 0;
  [[nodiscard]] virtual std::vector<Path> List(const Path& folder) const = 0;
  [[nodiscard]] virtual bool Exists(const Path& file) const = 0;
  [[nodiscard]] virtual std::string Read(const Path& file) const = 0;
  // All or nothing, and durable when it returns.
  virtual void Write(const Path& file, std::string_view bytes) = 0;
  virtual void Rename(const Path& from, const Path& to) = 0;
  // Returns whether it was there.
  virtual bool Remove(const Path& file) = 0;
};

class DiskStorage final : public Storage {
 public:
  void MakeFolder(const Path& folder) override;
  [[nodiscard]] std::vector<Path> List(const Path& folder) const override;
  [[nodiscard]] bool Exists(const Path& file) const override;
  [[nodiscard]] std::string Read(const Path& file) const override;
  void Write(const Path& file, std::string_view bytes) override;
  void Rename(const Path& from, const Path& to) override;
  bool Remove(const Path& file) override;
};

}  // namespace paddock::agent
