// Files of run records, as `paddock runs` or another program wrote them, and webgpu-bench's files.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "coordinator/campaign/settings.h"
#include "paddock/v1/results.pb.h"

namespace paddock {

// For all the files of one import together.
inline constexpr std::size_t kMaxImportBytes = std::size_t{256} << 20;
void RequireImportSize(std::size_t bytes);

// A record that has been checked, and is ready to be stored.
struct FileRecord {
  Place place;
  std::string campaign;
  // The record's own, or else one that is made from the campaign's name.
  std::string campaign_key;
  // Its class and its name, since other labs may use one name in several classes.
  std::string device;
  // The same for two records of one run, however they are written.
  std::string identity;
  std::string attempt_id;
  // All of it, fields that we don't know included.
  std::string json;
};

// Whether an identity is that of a record of webgpu-bench. Such a record is never revised.
bool IsFromWebgpuBench(std::string_view identity);

// Reads JSON Lines, or one JSON array, or a result file of webgpu-bench. `campaign` is for records
// that name none. Throws kInvalidArgument with file, line, field and fix.
std::vector<FileRecord> ReadRecordFile(const std::string& file_name, std::string_view content,
                                       const std::string& campaign = "");

// For two records of one identity: whether `record` says nothing new. It may revise whether the run
// counts, and its flags. Throws kInvalidArgument where it gives the run another figure.
bool Repeats(const FileRecord& record, const std::string& earlier_json);

// From those fields of a FileRecord. A record of webgpu-bench has a run for each of its workloads.
std::vector<v1::RunRecord> ReadImportedRuns(const std::string& campaign, std::string_view identity,
                                            const std::string& json);

// An export of an unfinished campaign has records of pending jobs, which a later one replaces.
// Gives the index that each of the others had.
std::vector<std::uint64_t> DropOutdatedRecords(std::vector<v1::RunRecord>& records);

}  // namespace paddock
