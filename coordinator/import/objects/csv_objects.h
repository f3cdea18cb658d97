#pragma once

#include <functional>
#include <iosfwd>
#include <string>

#include "coordinator/import/objects/file_objects.h"

namespace paddock {

// Each row of a CSV file of runs or of llama-bench's tests. For any other text it throws
// kInvalidArgument, and says what that is if it can.
void ReadCsvObjects(const std::string& name, std::streambuf& text,
                    const std::function<void(FileObject&)>& visit);

}  // namespace paddock
