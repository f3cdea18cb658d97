#include "agent/devices/ios/ipad_memory.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <array>
#include <utility>

#include "agent/base/parse_text.h"

namespace paddock::agent {
namespace {

// The numbers in "iPad13,4".
using Type = std::pair<std::int64_t, std::int64_t>;

struct Series {
  Type first;
  Type last;
  std::uint32_t memory_gib;
};

// The iPad Pro with an M1, M2, M4 and M5. With 1 TB or more, each has 16 GB instead.
constexpr auto kSeries = std::to_array<Series>({
    {.first = {13, 4}, .last = {13, 11}, .memory_gib = 8},
    {.first = {14, 3}, .last = {14, 6}, .memory_gib = 8},
    {.first = {16, 3}, .last = {16, 6}, .memory_gib = 8},
    {.first = {17, 1}, .last = {17, 4}, .memory_gib = 12},
});
constexpr std::uint32_t kLargeMemoryGib = 16;
constexpr std::int64_t kBetweenHalfAndOneTerabyte = 750'000'000'000;

// Zeros for what is no iPad.
Type TypeOf(const std::string& product_type) {
  if (!product_type.starts_with("iPad")) return {};
  const std::pair<std::string, std::string> numbers = absl::StrSplit(product_type.substr(4), ',');
  return {ParseNumber(numbers.first).value_or(0), ParseNumber(numbers.second).value_or(0)};
}

const Series* SeriesOf(Type type) {
  const auto* const series = std::ranges::find_if(
      kSeries, [&](const Series& known) { return known.first <= type && type <= known.last; });
  return series == kSeries.end() ? nullptr : series;
}

}  // namespace

bool MayDifferInMemory(const std::string& product_type) {
  const Type type = TypeOf(product_type);
  return SeriesOf(type) != nullptr || type > kSeries.back().last;
}

std::uint32_t ReadIpadMemoryGib(const std::string& udid, const std::string& product_type,
                                const ToolRunner& run) {
  const Series* series = SeriesOf(TypeOf(product_type));
  if (series == nullptr) return 0;
  const ToolResult result =
      run({"ideviceinfo", "-u", udid, "-q", "com.apple.disk_usage", "-k", "TotalDiskCapacity"});
  const std::int64_t storage_bytes =
      ParseNumber(std::string(absl::StripAsciiWhitespace(result.output))).value_or(0);
  if (!result.succeeded() || storage_bytes <= 0) return 0;
  return storage_bytes > kBetweenHalfAndOneTerabyte ? kLargeMemoryGib : series->memory_gib;
}

}  // namespace paddock::agent
