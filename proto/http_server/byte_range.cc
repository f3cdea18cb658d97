#include "proto/http_server/byte_range.h"

#include <algorithm>
#include <charconv>
#include <limits>

namespace paddock {
namespace {

constexpr std::uint64_t kBeyondAnyFile = std::numeric_limits<std::uint64_t>::max();

std::optional<std::uint64_t> ParseOffset(std::string_view text) {
  std::uint64_t offset = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), offset);
  if (text.empty() || end != text.data() + text.size()) return std::nullopt;
  return error == std::errc::result_out_of_range ? kBeyondAnyFile : offset;
}

}  // namespace

std::optional<ByteRange> ParseRange(std::string_view header, std::uint64_t file_bytes) {
  constexpr std::string_view kUnit = "bytes=";
  const std::size_t dash = header.find('-');
  if (!header.starts_with(kUnit) || dash == std::string_view::npos) return std::nullopt;
  const std::string_view before = header.substr(kUnit.size(), dash - kUnit.size());
  const std::string_view after = header.substr(dash + 1);

  if (before.empty()) {
    const std::optional<std::uint64_t> suffix = ParseOffset(after);
    if (!suffix) return std::nullopt;
    const std::uint64_t length = std::min(*suffix, file_bytes);
    return ByteRange{.offset = file_bytes - length, .length = length};
  }
  const std::optional<std::uint64_t> first = ParseOffset(before);
  const std::optional<std::uint64_t> last = after.empty() ? kBeyondAnyFile : ParseOffset(after);
  if (!first || !last || *last < *first) return std::nullopt;
  if (*first >= file_bytes) return ByteRange();
  return ByteRange{.offset = *first, .length = std::min(*last, file_bytes - 1) - *first + 1};
}

}  // namespace paddock
