#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <stop_token>

#include "agent/devices/device.h"
#include "agent/devices/provider.h"
#include "agent/page_server/page_server.h"

namespace paddock::agent {

// The computer that the agent runs on, whatever its system. It keeps its description true to its
// browsers' versions and advice.
class Computer final : public Device {
 public:
  Computer(v1::DeviceDescription description, DeviceRuntimes runtimes, Sensors sensors,
           const ProviderSettings& settings);

  // Describes it now, and after each change.
  void Announce(const DeviceEvents& events);
  // Tries each browser that has advice again, so that the advice goes once the fault is mended, job
  // or no job. It does nothing while the computer is in use.
  void RecheckBrowsers(const std::stop_token& stop);

  [[nodiscard]] v1::DeviceDescription description() const override;
  [[nodiscard]] DeviceRuntimes runtimes() const override { return runtimes_; }
  [[nodiscard]] const Sensors& sensors() const override { return sensors_; }
  [[nodiscard]] JobLocks locks() const override;
  std::shared_ptr<Site> OpenSite(const std::stop_token& stop) override;
  void Review(v1::Report& report, const std::stop_token& presence,
              const std::stop_token& stop) override;

 private:
  void Update(const v1::BrowserRecord& seen);

  const DeviceRuntimes runtimes_;
  const Sensors sensors_;
  const std::filesystem::path lock_folder_;
  const std::shared_ptr<PageServer> server_;
  // All but the browsers'.
  const google::protobuf::RepeatedPtrField<std::string> own_advice_;

  mutable std::mutex mutex_;
  v1::DeviceDescription description_;
  DeviceEvents events_;
};

}  // namespace paddock::agent
