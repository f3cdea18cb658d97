#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "agent/devices/attached_device.h"
#include "agent/devices/device.h"
#include "agent/devices/ios/mobile_safari.h"

namespace paddock::agent {

// An iPhone or iPad, from when it is first plugged in. It is ready for jobs once it is unlocked
// and its Safari has opened our page. Until then it is described with advice and no browser, so
// that no campaign waits for a phone that is only there to charge. Thread-safe.
class Phone final : public AttachedDevice, public std::enable_shared_from_this<Phone> {
 public:
  // Told of each change, in order. With no description, the phone is gone.
  using Listener =
      std::function<void(const std::string& key, const std::optional<v1::DeviceDescription>&)>;

  // It starts plugged in, and is not described before its first Check().
  Phone(const std::string& udid, std::shared_ptr<PhoneTools> tools, Listener listener);

  [[nodiscard]] const std::string& key() const { return key_; }
  // Nothing while it is not described, which is always for what turns out to be no phone.
  [[nodiscard]] std::optional<Device> AsDevice();

  void SetPlugged(bool plugged);
  // Brings the description up to date. It talks to the phone, so the caller holds the phone's lock.
  void Check(const std::stop_token& stop);
  // Returns when it is plugged in and due for a Check(), or when stopped.
  void AwaitCheck(const std::stop_token& stop);

  [[nodiscard]] bool IsReady() const override;
  void AwaitReady(const std::stop_token& stop) override;
  [[nodiscard]] std::stop_token Presence() const override;
  std::shared_ptr<Site> OpenSite(const std::stop_token& stop) override;
  void Review(v1::Report& report, const std::stop_token& presence,
              const std::stop_token& stop) override;

 private:
  // Stores what was just read. Where that is empty, gives what was stored.
  std::string Kept(const std::string& file_name, const std::string& just_read);
  std::uint32_t MemoryGib(const PhoneFacts& facts, const std::stop_token& stop);
  [[nodiscard]] v1::HardwareState ReadState() const;
  // Needs the mutex.
  void Describe(const std::optional<v1::DeviceDescription>& description);

  const std::string udid_;
  const std::string key_;
  const std::shared_ptr<PhoneTools> tools_;
  const std::shared_ptr<MobileSafari> safari_;
  const Listener listener_;

  // Only Check() touches these.
  std::uint32_t memory_gib_ = 0;
  bool was_ever_ready_ = false;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::stop_source presence_;
  std::optional<v1::DeviceDescription> description_;
  std::string system_version_;
  bool ready_ = false;
  Clock::time_point next_check_;
};

}  // namespace paddock::agent
