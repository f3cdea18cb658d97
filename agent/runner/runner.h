#pragma once

#include <functional>
#include <optional>
#include <set>
#include <stop_token>
#include <string>

#include "agent/cache/artifact_cache.h"
#include "agent/devices/device.h"
#include "agent/page_server/site.h"
#include "agent/report/report_builder.h"
#include "agent/runner/disturbance_watch.h"
#include "agent/runner/page_watch.h"
#include "agent/runner/stock_offers.h"

namespace paddock::agent {

// Runs one device's jobs, one at a time, on the caller's thread.
class Runner {
 public:
  Runner(const Device& device, ArtifactCache& artifacts, Site& site, const PageLimits& limits = {})
      : device_(device),
        artifacts_(artifacts),
        site_(site),
        limits_(limits),
        stock_offers_(device, site, limits) {}

  // Whatever goes wrong is told in the report. When it returns, the browser or engine is gone.
  // After a stop the ending is ENDING_INTERRUPTED, and its detail is left to the caller, who knows
  // why.
  v1::Report Run(const v1::Job& job, const PhaseCallback& on_phase, const MovedCallback& on_moved,
                 const std::stop_token& stop);

  // Deletes the device's caches for all other campaigns.
  void KeepOnlyCachesOf(const std::set<std::string>& campaign_keys) const;

 private:
  // What a job runs in: a browser, or an engine on the host.
  struct Runtime {
    // Nothing where its caches are beyond our control.
    std::optional<std::filesystem::path> cache_root;
    // Work that must be over before the cooldown.
    std::function<void()> prepare;
    // Notes its version in the report, and says what its caches are good for.
    std::function<std::string()> identify;
    // Takes the arm's caches, and returns whether it saved them. Nothing is then left of it.
    std::function<bool(const std::filesystem::path&, DisturbanceWatch&)> run;
  };

  Runtime InBrowser(const v1::Job& job, ReportBuilder& evidence, const std::stop_token& stop);
  Runtime OnHost(const v1::Job& job, ReportBuilder& evidence, const std::stop_token& stop);
  [[nodiscard]] Browser& FindBrowser(const std::string& name) const;
  void Measure(const v1::Job& job, const Runtime& runtime, ReportBuilder& evidence,
               const std::stop_token& stop);
  bool RunMetered(const v1::Job& job, const Runtime& runtime, const std::filesystem::path& caches,
                  ReportBuilder& evidence);
  bool RunPage(const v1::Job& job, Browser& browser, const std::filesystem::path& caches,
               DisturbanceWatch& disturbance, ReportBuilder& evidence, const std::stop_token& stop);
  bool RunEngine(const v1::Job& job, const std::filesystem::path& caches, ReportBuilder& evidence,
                 const std::stop_token& stop);

  const Device& device_;
  ArtifactCache& artifacts_;
  Site& site_;
  PageLimits limits_;
  StockOffers stock_offers_;
};

}  // namespace paddock::agent
