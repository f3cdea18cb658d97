#pragma once

#include "coordinator/results/records/series.h"
#include "coordinator/results/table/row_filter.h"
#include "coordinator/results/table/row_key.h"
#include "paddock/v1/results.pb.h"

namespace paddock {

// One campaign's failures, by cause.
SharedRows<v1::FailureRow> FailureRows(const CampaignResults& results, const AnyOf& classes = {});

}  // namespace paddock
