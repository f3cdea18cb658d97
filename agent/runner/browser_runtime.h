#pragma once

#include <memory>

#include "agent/runner/page_watch.h"
#include "agent/runner/runtime.h"
#include "agent/runner/stock_offers.h"

namespace paddock::agent {

// The job's page, in the browser that it names. Throws kNotFound if the device lacks that.
std::unique_ptr<Runtime> MakeBrowserRuntime(const JobContext& context, StockOffers& stock_offers,
                                            const PageLimits& limits);

}  // namespace paddock::agent
