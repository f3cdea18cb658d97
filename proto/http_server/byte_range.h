#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace paddock {

struct ByteRange {
  std::uint64_t offset = 0;
  std::uint64_t length = 0;
};

// The part of a file that a Range header asks for. Its length is zero where the file has no such
// part. Nothing where the header is to be ignored: it is malformed, or asks for several parts.
std::optional<ByteRange> ParseRange(std::string_view header, std::uint64_t file_bytes);

}  // namespace paddock
