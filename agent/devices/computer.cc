#include "agent/devices/computer.h"

#include <optional>
#include <utility>

#include "agent/base/log.h"
#include "proto/machine/machine_lock.h"

namespace paddock::agent {

Computer::Computer(v1::DeviceDescription description, DeviceRuntimes runtimes, Sensors sensors,
                   const ProviderSettings& settings)
    : runtimes_(std::move(runtimes)),
      sensors_(std::move(sensors)),
      lock_folder_(settings.lock_folder),
      server_(std::make_shared<PageServer>(settings.work_folder / "port")),
      own_advice_(description.advice()),
      description_(std::move(description)) {}

void Computer::Announce(const DeviceEvents& events) {
  Update({});
  const std::scoped_lock lock(mutex_);
  events_ = events;
  events_.on_described(description_);
}

void Computer::RecheckBrowsers(const std::stop_token& stop) {
  for (const std::shared_ptr<Browser>& browser : runtimes_.browsers) {
    if (browser->advice().empty()) continue;
    try {
      // Never in line, where it would come between the jobs of a round.
      const std::optional<MachineLock> lock = MachineLock::Try(lock_folder_, MeasuringComputer());
      if (!lock) return;
      browser->Recheck(stop);
      Update({});
    } catch (const std::exception& error) {
      if (!stop.stop_requested()) LogWarning(error.what());
    }
  }
}

v1::DeviceDescription Computer::description() const {
  const std::scoped_lock lock(mutex_);
  return description_;
}

JobLocks Computer::locks() const {
  return {.folder = lock_folder_,
          .before_fetch = {MeasuringComputer()},
          .after_fetch = {KeepingQuiet()}};
}

std::shared_ptr<Site> Computer::OpenSite(const std::stop_token& /*stop*/) {
  return {server_, &server_->site()};
}

void Computer::Review(v1::Report& report, const std::stop_token& /*presence*/,
                      const std::stop_token& /*stop*/) {
  Update(report.browser());
}

void Computer::Update(const v1::BrowserRecord& seen) {
  const std::scoped_lock lock(mutex_);
  const std::string before = description_.SerializeAsString();
  for (v1::InstalledBrowser& browser : *description_.mutable_browsers()) {
    if (browser.name() == seen.name() && !seen.version().empty()) {
      browser.set_version(seen.version());
    }
  }
  *description_.mutable_advice() = own_advice_;
  for (const std::shared_ptr<Browser>& browser : runtimes_.browsers) {
    if (const std::string advice = browser->advice(); !advice.empty()) {
      description_.add_advice(advice);
    }
  }
  if (description_.SerializeAsString() != before) events_.on_described(description_);
}

}  // namespace paddock::agent
