#pragma once

#include <iosfwd>
#include <optional>
#include <string>

#include "coordinator/import/objects/file_objects.h"

namespace paddock {

// Lines and arrays are read alike, by passing over what stands between objects. See
// ReadFileObjects.
std::optional<Place> ReadJsonObjects(const std::string& name, std::streambuf& text,
                                     const ObjectVisitor& visit);

}  // namespace paddock
