#pragma once

#include <cstdint>
#include <string>

namespace paddock {

// What a value of general.file_type is called, such as "Q4_K_M". Empty for one that the pinned
// llama.cpp doesn't have.
std::string FileTypeName(std::uint32_t file_type);

}  // namespace paddock
