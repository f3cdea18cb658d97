// Which attempts count, and which are made again.
#pragma once

#include <optional>
#include <span>

#include "coordinator/scheduler/device_queue.h"
#include "paddock/v1/campaign.pb.h"
#include "paddock/v1/report.pb.h"

namespace paddock {

// What the scheduler is to make of an attempt. `previous` is the one before it in its block, and
// `queue` has all of the device's jobs in the campaign.
Outcome OutcomeOf(const v1::Campaign& campaign, const Job& job, const v1::Report& report,
                  const std::optional<v1::Report>& previous, std::span<const Job> queue);

}  // namespace paddock
