// Files of run records, as `paddock runs` or another program wrote them, and the output of
// llama-bench and webgpu-bench.
#pragma once

#include <functional>
#include <iosfwd>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "coordinator/campaign/spec/settings.h"
#include "paddock/v1/results.pb.h"

namespace paddock {

// A record that has been checked, and is ready to be stored.
struct FileRecord {
  Place place;
  std::string campaign;
  // From the record's own, or else that of the first campaign of its name.
  std::string campaign_key;
  bool has_own_key = false;
  bool starts_file = false;
  // Its class and its name, since other labs may use one name in several classes.
  std::string device;
  // Its round, run and so on, where it gives enough of them to be known by that alone.
  std::string slot;
  // What it is stored under. All versions of a record have the first one's.
  std::string identity;
  // All of it, fields that we don't know included.
  std::string json;
  // Its first run, without what it calls "unknown".
  v1::RunRecord run;
  // Of a record of webgpu-bench, what every copy of it says besides its time.
  std::shared_ptr<const nlohmann::json> gist;
};

// Whether an identity is that of a record of webgpu-bench.
bool IsFromWebgpuBench(std::string_view identity);

// The key of a campaign whose records have none. Those of one name count from 0.
std::string NamesakeKey(const std::string& name, int number);

// The record's own, or else one that is made for it.
std::string AttemptIdOf(const std::string& campaign_key, const FileRecord& record);

// Reads JSON Lines, a JSON array or CSV, a record at a time. `content` is seekable, and has the
// bytes as the user saved them. `campaign` is for records that name none. Throws kInvalidArgument
// with file, line, field and fix, perhaps after it has visited some records.
void ReadRecordFile(const std::string& name, std::istream& content, const std::string& campaign,
                    const std::function<void(FileRecord)>& visit);

// A stored record, to compare new ones with. It has no place or campaign.
FileRecord ReadStoredRecord(const std::string& identity, const std::string& json);

// From those fields of a FileRecord. A record of webgpu-bench has a run for each of its workloads.
std::vector<v1::RunRecord> ReadImportedRuns(const std::string& campaign, std::string_view identity,
                                            const std::string& json);

// An export of an unfinished campaign has records of pending jobs, which a later one replaces.
// Gives the index that each of the others had.
std::vector<std::uint64_t> DropOutdatedRecords(std::vector<v1::RunRecord>& records);

}  // namespace paddock
