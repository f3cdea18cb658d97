#include "coordinator/service/watchdog.h"

#include <fmt/core.h>

#include <utility>

#include "coordinator/store/lab_files.h"
#include "proto/base/quantities.h"
#include "proto/base/waiting.h"

namespace paddock {

v1::CheckHealthResponse HealthOf(Lab& lab) {
  // Each caller would otherwise hold one of the server's threads for as long.
  if (const Duration busy = lab.thread().BusyFor(); busy > kStuckAfter) {
    throw Error(ErrorCode::kUnavailable,
                fmt::format("the lab has been stuck on one piece of work for {}, and gives out no "
                            "jobs; check its disk, or restart `paddock serve`",
                            FormatDuration(busy)));
  }
  v1::CheckHealthResponse response;
  try {
    lab.thread().Call([](LabState&) {});
  } catch (const Error& error) {
    response.set_outage(error.what());
  }
  RequireLabFiles(lab.options().folder);
  return response;
}

Watchdog::Watchdog(const LabThread& watched, std::function<void(bool stuck)> on_change,
                   Duration limit)
    : thread_([&watched, on_change = std::move(on_change), limit](const std::stop_token& stop) {
        for (bool stuck = false; !stop.stop_requested(); SleepFor(limit / 5, stop)) {
          if (stuck != (watched.BusyFor() > limit)) on_change(stuck = !stuck);
        }
      }) {}

}  // namespace paddock
