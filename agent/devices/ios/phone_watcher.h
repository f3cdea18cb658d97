#pragma once

#include <map>
#include <memory>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "agent/devices/ios/phone.h"

namespace paddock::agent {

// Follows the phones as they come and go. It runs no tool while this computer is measured, and
// sends nothing to a phone that has a job: a list of what is plugged in is all that it asks for.
class PhoneWatcher {
 public:
  // Returns once the phones that are plugged in now are described, or after half a minute.
  PhoneWatcher(std::shared_ptr<PhoneTools> tools, DeviceEvents events, const std::stop_token& stop);

 private:
  struct PhoneSlot {
    std::shared_ptr<Phone> phone;
    std::jthread checker;
  };

  void Watch(const std::stop_token& stop);
  void List(const std::stop_token& stop);
  void KeepChecking(const std::shared_ptr<Phone>& phone, const std::stop_token& stop);

  std::shared_ptr<PhoneTools> tools_;
  DeviceEvents events_;
  // The changes in how many first looks are still to come: the list's, and each phone's.
  Mailbox<int> first_looks_;
  // By UDID. Only the watcher touches it.
  std::map<std::string, PhoneSlot> slots_;
  std::jthread watcher_;
};

// One look at each phone that is plugged in now. The caller holds the computer's lock alone, so no
// phone is being measured.
std::vector<std::shared_ptr<Device>> FindPhones(const std::shared_ptr<PhoneTools>& tools,
                                                const std::stop_token& stop);

}  // namespace paddock::agent
