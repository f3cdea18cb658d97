#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "coordinator/import/known_records.h"
#include "coordinator/store/import_store.h"
#include "coordinator/store/staged_records.h"

namespace paddock::store {

// When some records were made.
class TimeSpan {
 public:
  void Add(std::optional<WallTime> time);
  // False where no record of one can be a record of the other.
  [[nodiscard]] bool MayShareWith(const TimeSpan& other) const;

 private:
  WallTime first_ = WallTime::max();
  WallTime last_ = WallTime::min();
  bool has_untimed_ = false;
};

// A staged record, and the identity to store it under.
struct PlannedRecord {
  std::int64_t id = 0;
  std::string identity;
};

// A campaign's records of one scope, in memory.
struct LoadedRecords {
  KnownRecords known;
  // What `known` points to.
  std::list<std::vector<FileRecord>> records;
};

// A campaign that an import may add to, with what the lab has of it and what the import has added
// so far. It need not exist.
class ImportTarget {
 public:
  ImportTarget(Database& lab, StagedRecords& staged, std::string key);

  [[nodiscard]] const std::string& key() const { return key_; }
  [[nodiscard]] bool stored() const { return id_.has_value(); }
  // Whether it ran in this lab, and so takes no records.
  [[nodiscard]] bool RanHere() const;
  [[nodiscard]] const TimeSpan& span() const { return span_; }
  // Of its first record.
  [[nodiscard]] std::optional<WallTime> start() const { return start_; }

  // Those that `record` could be a version of.
  [[nodiscard]] LoadedRecords Load(const FileRecord& record);
  // From now on Load() gives this one too, which is staged under `id`.
  void Add(const FileRecord& record, std::int64_t id);

  // Whether one of its records came with the campaign key that this one has.
  bool HasKeyOf(const FileRecord& record);
  // Takes out those that the lab has under the id that it gave them, and returns them.
  std::vector<FileRecord*> TakeKnownById(std::vector<FileRecord*>& records) const;

 private:
  [[nodiscard]] std::vector<v1::RunRecord> RunsOfAttempt(const std::string& attempt_id,
                                                         bool id_was_given) const;

  Database* lab_;
  StagedRecords* staged_;
  std::string key_;
  std::optional<CampaignId> id_;
  TimeSpan span_;
  bool empty_ = true;
  std::optional<WallTime> start_;
  std::map<std::string, std::vector<PlannedRecord>> added_by_scope_;
  std::set<std::string> added_keys_;
  // These two are read when they are first needed.
  std::optional<std::multimap<std::string, std::string>> device_keys_by_name_;
  std::optional<std::set<std::string>> stored_keys_;
};

}  // namespace paddock::store
