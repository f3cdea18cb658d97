#pragma once

#include <set>
#include <stop_token>
#include <string>

#include "agent/cache/artifact_cache.h"
#include "agent/devices/device.h"
#include "agent/report/report_builder.h"
#include "agent/runner/cooldown.h"
#include "agent/runner/page_watch.h"
#include "agent/runner/stock_offers.h"

namespace paddock::agent {

// Runs one device's jobs, one at a time, on the caller's thread.
class Runner {
 public:
  Runner(Device& device, ArtifactCache& artifacts, const PageLimits& limits = {})
      : device_(device),
        artifacts_(artifacts),
        limits_(limits),
        stock_offers_(device, limits),
        cooldown_(device) {}

  // Whatever goes wrong is told in the report. When it returns, the browser or engine is gone.
  // After a stop the ending is ENDING_INTERRUPTED, and its detail is left to the caller, who knows
  // why.
  v1::Report Run(const v1::Job& job, const PhaseCallback& on_phase, const MovedCallback& on_moved,
                 const std::stop_token& stop);

  // Deletes the device's caches for all other campaigns.
  void KeepOnlyCachesOf(const std::set<std::string>& campaign_keys) const;

 private:
  Device& device_;
  ArtifactCache& artifacts_;
  PageLimits limits_;
  StockOffers stock_offers_;
  Cooldown cooldown_;
};

}  // namespace paddock::agent
