#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "paddock/v1/bisect.pb.h"

namespace paddock {

// A user's repository, which is only ever read. Mistakes are thrown as kInvalidArgument.
class GitRepository {
 public:
  explicit GitRepository(const std::filesystem::path& folder);

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  // `ref` is a branch, a tag, a hash or the like.
  [[nodiscard]] v1::BisectCommit Commit(const std::string& ref) const;
  // From `first` to `last`, both included, by first parents.
  [[nodiscard]] std::vector<v1::BisectCommit> History(const v1::BisectCommit& first,
                                                      const v1::BisectCommit& last) const;

 private:
  // What it printed, unless it failed.
  [[nodiscard]] std::optional<std::string> Git(const std::vector<std::string>& arguments) const;

  std::filesystem::path folder_;
};

}  // namespace paddock
