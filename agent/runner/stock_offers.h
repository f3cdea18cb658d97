#pragma once

#include <map>
#include <optional>
#include <stop_token>
#include <string>

#include "agent/devices/device.h"
#include "agent/runner/page_watch.h"

namespace paddock::agent {

// What a device's browsers offer a page when they are given no overrides.
class StockOffers {
 public:
  StockOffers(Device& device, const PageLimits& limits) : device_(device), limits_(limits) {}

  // Starts the browser to look, unless that is known for its version and the GPU's driver. No arm's
  // caches are touched. Throws if stopped, or if the browser tells no version.
  void Learn(Browser& browser, const std::stop_token& stop);
  // Nothing where it could not be learnt.
  [[nodiscard]] std::optional<v1::PageEnvironment> Of(const v1::BrowserRecord& browser) const;

 private:
  struct Offer {
    std::string version;
    std::string gpu_driver;
    int tries = 0;
    std::optional<v1::PageEnvironment> environment;
  };

  Device& device_;
  PageLimits limits_;
  // By the browser's name.
  std::map<std::string, Offer> offers_;
};

}  // namespace paddock::agent
