#include "agent/worker/host_describer.h"

#include <optional>

#include "agent/base/log.h"
#include "proto/machine/machine_lock.h"

namespace paddock::agent {

HostDescriber::HostDescriber(const Device& host, AgentState& agent_state, Clock::duration interval)
    : host_(host),
      agent_state_(agent_state),
      description_(host.description),
      rechecker_([this, interval](const std::stop_token& stop) {
        for (SleepFor(interval, stop); !stop.stop_requested(); SleepFor(interval, stop)) {
          for (const std::shared_ptr<Browser>& browser : host_.browsers) {
            if (!browser->advice().empty()) Recheck(*browser, stop);
          }
        }
      }) {
  Update({});
}

void HostDescriber::Update(const v1::BrowserRecord& seen) {
  const std::scoped_lock lock(mutex_);
  const std::string before = description_.SerializeAsString();
  for (v1::InstalledBrowser& browser : *description_.mutable_browsers()) {
    if (browser.name() == seen.name() && !seen.version().empty()) {
      browser.set_version(seen.version());
    }
  }
  *description_.mutable_advice() = host_.description.advice();
  for (const std::shared_ptr<Browser>& browser : host_.browsers) {
    if (const std::string advice = browser->advice(); !advice.empty()) {
      description_.add_advice(advice);
    }
  }
  if (description_.SerializeAsString() != before) agent_state_.Describe(description_);
}

void HostDescriber::Recheck(Browser& browser, const std::stop_token& stop) {
  try {
    // Never in line, where it would come between the jobs of a round.
    std::optional<MachineLock> lock;
    if (host_.lock_folder) lock = MachineLock::Try(*host_.lock_folder, MeasuringComputer());
    if (host_.lock_folder && !lock) return;
    browser.Recheck(stop);
    Update({});
  } catch (const std::exception& error) {
    if (!stop.stop_requested()) LogWarning(error.what());
  }
}

}  // namespace paddock::agent
