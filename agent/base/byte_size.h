// Sizes as people write them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace paddock::agent {

// A positive number and a unit, such as "50GB" or "1.5 TiB". Nothing for any other text.
std::optional<std::uint64_t> ParseByteSize(std::string_view text);

// Such as "4.7 GB".
std::string ByteSizeText(std::uint64_t bytes);

}  // namespace paddock::agent
