#include "coordinator/service/file_repair.h"

#include <optional>

#include "coordinator/identity/access_list.h"

namespace paddock {

void FileRepair::CheckFilesBehind(const std::string& agent, const v1::Report& report) {
  FailedFetch fetch;
  thread_.Ask([&](LabState& lab) { fetch = lab.attempts.FetchBehind(agent, report); });
  if (!fetch.file) return;
  const auto since = FileCheck::Clock::now() - fetch.age;
  const auto heed_stop = [this] {
    if (stopping_) throw StoppingError();
  };
  const TransferObserver observer = {.on_tick = heed_stop,
                                     .on_transfer = [&](const v1::Transfer&) { heed_stop(); }};
  const std::optional<FileDamage> damage = check_.Check(*fetch.file, fetch.model, since, observer);
  if (!damage) return;
  log_(damage->detail);
  thread_.Call(
      [&](LabState& lab) { lab.attempts.BlameLabFile(report, damage->detail, damage->lost); });
}

}  // namespace paddock
