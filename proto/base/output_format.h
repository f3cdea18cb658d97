// The formats that both programs print in.
#pragma once

#include <cstdint>

namespace paddock {

enum class Format : std::uint8_t { kTable, kJson, kJsonLines, kCsv, kMarkdown };

inline bool IsForPeople(Format format) {
  return format == Format::kTable || format == Format::kMarkdown;
}

}  // namespace paddock
