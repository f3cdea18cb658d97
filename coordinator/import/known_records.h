// Tells which of a file's records a campaign has already.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "coordinator/import/record_file.h"
#include "proto/base/proto_time.h"

namespace paddock {

// How a file's records stand to a campaign's.
struct Overlap {
  // The campaign's records that the file has too, and how many of them have a figure.
  std::vector<const FileRecord*> shared;
  std::size_t shared_figures = 0;
  // Records of a job that went otherwise in the campaign.
  struct Contradiction {
    const FileRecord* in_file;
    const FileRecord* known;
  };
  std::vector<Contradiction> contradictions;
  // Records whose `position` is another job's in the campaign.
  std::size_t positions_taken = 0;
};

// Whether the file is of another night than the campaign, and what they share is the file's.
// Paddock once put into the first campaign of a name whatever a later night had places for.
bool SharesOnlyStrays(const Overlap& overlap);

// Whether two records of one place in a campaign can't be of one run.
bool Contradict(const v1::RunRecord& one, const v1::RunRecord& other);

[[noreturn]] void RefuseContradiction(const FileRecord& record);

// One campaign's run records of one device name, or all of its records of webgpu-bench. Records are
// matched by what they say, since a field may be filled in later, and since what is derived from
// them changes with Paddock's version. It points to the records that it is given.
class KnownRecords {
 public:
  // Records of one identity are versions of one another.
  void Add(const FileRecord& record);
  [[nodiscard]] Overlap OverlapWith(const std::vector<FileRecord*>& file) const;
  // Adds and returns those that say something new. One that revises a known record gets its
  // identity. Throws kInvalidArgument for one that contradicts a known record.
  std::vector<FileRecord*> Take(const std::vector<FileRecord*>& file);

 private:
  using Versions = std::vector<const FileRecord*>;

  // For each record, the known one that it is a version of, or null.
  [[nodiscard]] std::vector<const Versions*> Match(const std::vector<FileRecord*>& file) const;
  [[nodiscard]] const Versions* InSlotOf(const FileRecord& record) const;

  std::unordered_map<std::string, Versions> by_identity_;
  std::unordered_map<std::string, const Versions*> by_slot_;
  // A record and its later versions have a key in common.
  std::multimap<std::pair<std::string, double>, const Versions*> by_figure_;
  std::unordered_map<std::string, const FileRecord*> by_job_;
  std::unordered_map<std::string, const FileRecord*> by_position_;
};

// A field that is filled in can change a record's class and, if it is webgpu-bench's, its device.
// So only this is the same in all of its versions.
std::string ScopeOf(const FileRecord& record);

std::optional<WallTime> TimeOf(const FileRecord& record);

// What it takes to sort a record into campaigns and devices, in a small part of its memory.
struct RecordOutline {
  std::int64_t id = 0;
  std::string scope;
  std::optional<WallTime> time;
  // Hashes of its job and its position. Zero where it doesn't say.
  std::array<std::size_t, 2> places{};
};

RecordOutline OutlineOf(const FileRecord& record, std::int64_t id);

// One file's records of one campaign name, as the campaigns that they are, oldest first. A new one
// starts where a job or a position comes up again after a long pause.
std::vector<std::vector<RecordOutline>> SplitIntoCampaigns(const std::vector<RecordOutline>& file);

}  // namespace paddock
