#include "coordinator/models/hub/rate_limit.h"

#include <re2/re2.h>

#include <algorithm>

namespace paddock {

std::optional<std::chrono::seconds> PauseAskedBy(const HttpResponse& response, int earlier) {
  using std::chrono::seconds;
  // As in "resolvers";r=0;t=55. A quota with requests left is not the one that was used up.
  static const RE2 kUsedUp(R"(;\s*r\s*=\s*0\s*;\s*t\s*=\s*(\d+))");
  // Both headers round the time down.
  constexpr seconds kMargin{1};
  constexpr int kMostDoublings = 3;
  const bool too_many = response.status == 429;
  if (!too_many && response.status < 500) return std::nullopt;

  const auto quota = response.headers.find("ratelimit");
  if (int reset = 0; too_many && quota != response.headers.end() &&
                     RE2::PartialMatch(quota->second, kUsedUp, &reset)) {
    return seconds(reset) + kMargin;
  }
  if (response.retry_after > seconds(0)) {
    return std::min<seconds>(response.retry_after, std::chrono::years(1)) + kMargin;
  }
  if (!too_many) return std::nullopt;
  return seconds(1 << std::min(earlier, kMostDoublings));
}

}  // namespace paddock
