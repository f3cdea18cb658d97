// A file to import as one JSON object after another, whether it is JSON or CSV.
#pragma once

#include <cstddef>
#include <functional>
#include <iosfwd>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "coordinator/campaign/spec/settings.h"

namespace paddock {

// Of one record's text. It bounds the memory that reading takes.
inline constexpr std::size_t kMaxRecordBytes = std::size_t{4} << 20;
[[noreturn]] void RefuseLargeRecord(const Place& place);

// For what starts no record of any format.
[[noreturn]] void RefuseFormat(const Place& place, std::string_view line);

struct FileObject {
  nlohmann::json json;
  // Where it starts.
  Place place;
  // False where its `results` were too large to keep.
  bool whole = true;
};

struct ObjectVisitor {
  std::function<void(FileObject&)> object;
  // Optional. It gets each item of an object's `results`, numbered from 1, before the object
  // itself.
  std::function<void(const FileObject&, std::size_t number)> result;
};

// Reads `content` from its start. Returns the end of a file that leaves an array open. Throws
// kInvalidArgument with file and line.
std::optional<Place> ReadFileObjects(const std::string& name, std::istream& content,
                                     const ObjectVisitor& visit);

}  // namespace paddock
