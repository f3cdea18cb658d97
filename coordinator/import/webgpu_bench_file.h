#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <nlohmann/json.hpp>

#include "coordinator/campaign/spec/settings.h"
#include "coordinator/import/objects/file_objects.h"

namespace paddock {

// The same for two copies of one record, however they were saved.
nlohmann::json WebgpuBenchGist(const nlohmann::json& record, const Place& place);

// Makes each record of a file of webgpu-bench stand alone. What the file says of one may come after
// it, so the file is read again instead of being held.
class WebgpuBenchFile {
 public:
  using Read = std::function<void(const ObjectVisitor&)>;
  using Visit = std::function<void(nlohmann::json& record, const Place& place)>;

  // It must see every object of the file in turn. True for a record or an object with `results`.
  bool Note(const FileObject& object);
  // Each record as it was, with what its file said beside it. Throws kInvalidArgument, naming the
  // record, for one that can't be read.
  void ForEachRecord(const Read& read, const Visit& visit) const;

 private:
  void ReadRecords(const Read& read, const Visit& visit) const;

  std::size_t objects_ = 0;
  bool has_records_ = false;
  // By the index of their object.
  std::map<std::size_t, nlohmann::json> headings_;
};

}  // namespace paddock
