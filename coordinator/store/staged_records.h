#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "coordinator/import/known_records.h"
#include "coordinator/store/sqlite.h"

namespace paddock::store {

// The checked records of an import. They wait on disk, and only their outlines are in memory.
class StagedRecords {
 public:
  // The caller deletes the file afterwards.
  explicit StagedRecords(const std::filesystem::path& file);

  void Add(const FileRecord& record);
  // For each file in turn, its records of each campaign.
  [[nodiscard]] const std::vector<std::vector<RecordOutline>>& groups() const { return groups_; }

  // Stores a record that is of no file, and gives its id.
  std::int64_t Keep(const FileRecord& record);
  FileRecord Load(std::int64_t id);

 private:
  Database database_;
  std::vector<std::vector<RecordOutline>> groups_;
  std::map<std::string, std::size_t> groups_of_file_;
};

}  // namespace paddock::store
