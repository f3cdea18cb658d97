#include "coordinator/cli/views/hub_wait_view.h"

#include <fmt/core.h>

#include "proto/base/quantities.h"

namespace paddock {

void ShowHubWait(const v1::HubWait& wait, LiveLines& lines) {
  constexpr std::chrono::seconds kLogInterval{30};
  const Duration left = FromProto(wait.time_left());
  if (left == Duration::zero()) {
    lines.Wipe();
    return;
  }
  const bool too_many = wait.http_status() == 429;
  const std::string line = fmt::format(
      "The hub {} ({}); asking again in {}.{}", too_many ? "has had too many requests" : "is busy",
      wait.http_status(), FormatDuration(left),
      too_many && wait.anonymous() ? " `hf auth login` or HF_TOKEN raises its limit." : "");
  if (lines.on_terminal()) {
    lines.Show({line});
  } else {
    lines.Log(std::to_string(left / kLogInterval), line);
  }
}

}  // namespace paddock
