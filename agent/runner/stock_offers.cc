#include "agent/runner/stock_offers.h"

#include <fmt/core.h>

#include "agent/base/log.h"
#include "agent/runner/probe_page.h"

namespace paddock::agent {

void StockOffers::Learn(Browser& browser, const std::stop_token& stop) {
  // A browser that hangs when stock would otherwise hold up every job.
  constexpr int kMostTries = 3;
  const Offer now = {.version = browser.ReadVersion(stop),
                     .gpu_driver = device_.sensors().read_gpu_driver()};
  Offer& offer = offers_[browser.name()];
  if (offer.version != now.version || offer.gpu_driver != now.gpu_driver) offer = now;
  if (offer.environment || offer.tries == kMostTries) return;

  const std::filesystem::path scratch = device_.runtimes().cache_root / "stock";
  const v1::Report report = OpenProbePage(device_, browser, /*stock=*/true, scratch, stop, limits_);
  std::error_code ignored;
  std::filesystem::remove_all(scratch, ignored);
  ++offer.tries;
  if (report.has_environment()) {
    offer.environment = report.environment();
  } else {
    LogWarning(fmt::format("{}: can't tell what {} offers with no overrides: {}{}",
                           device_.description().key(), browser.name(),
                           report.page_failure().message(), report.ending_detail()));
  }
}

std::optional<v1::PageEnvironment> StockOffers::Of(const v1::BrowserRecord& browser) const {
  const auto offer = offers_.find(browser.name());
  if (offer == offers_.end() || offer->second.version != browser.version()) return std::nullopt;
  return offer->second.environment;
}

}  // namespace paddock::agent
