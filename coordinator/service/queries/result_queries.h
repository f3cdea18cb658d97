#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "coordinator/campaign/spec/job.h"
#include "coordinator/results/table/row_filter.h"
#include "coordinator/results/table/row_key.h"
#include "coordinator/store/sqlite.h"
#include "paddock/v1/lab.pb.h"

namespace paddock {

// The records to derive. Rules look no further than a device, so leaving some out changes none of
// the rest.
struct RecordScope {
  AnyOf classes;
  AnyOf devices;
  // The devices before the one that this key is of are left out.
  RowKey from;
};

// The records and attempts in one snapshot of a lab, derived afresh. A `campaign` is as LabService
// takes it.
class ResultQueries {
 public:
  // `check` is called before each device's records, and may throw.
  explicit ResultQueries(
      Database snapshot, std::function<void()> check = [] {})
      : snapshot_(std::move(snapshot)), check_(std::move(check)) {}

  // Visits records in the order of their keys, until `visit` returns false. Holds one device's in
  // memory at a time.
  void Walk(const std::string& campaign, const RecordScope& scope,
            const std::function<bool(const RowKey&, v1::RunRecord&)>& visit);
  void ForEachRecord(const std::string& campaign,
                     const std::function<void(const v1::RunRecord&)>& visit);
  v1::GetAttemptResponse Attempt(const std::string& attempt_id);
  // Newest first.
  std::vector<v1::DeviceAttempt> LastAttempts(DeviceId device);

 private:
  Database snapshot_;
  std::function<void()> check_;
};

}  // namespace paddock
