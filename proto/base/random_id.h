#pragma once

#include <string>

namespace paddock {

// 32 hex digits from a cryptographic generator.
std::string RandomId();

}  // namespace paddock
