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

class CampaignResults;

// The records to derive. Rules look no further than a device, and rows no further than a class, so
// leaving some out changes none of the rest.
struct RecordScope {
  AnyOf classes;
  AnyOf devices;
  // The devices before the one that this key is of are left out.
  RowKey from;
};

// What is derived from one snapshot of a lab. A `campaign` is as LabService takes it.
class ResultQueries {
 public:
  // `check` is called before each device's records, and may throw.
  explicit ResultQueries(
      Database snapshot, std::function<void()> check = [] {})
      : snapshot_(std::move(snapshot)), check_(std::move(check)) {}

  // Visits records in the order of their keys, until `visit` returns false. Holds one device's in
  // memory at a time. Returns whether the scope left none out.
  bool Walk(const std::string& campaign, const RecordScope& scope,
            const std::function<bool(RowKey, v1::RunRecord&)>& visit);
  bool ForEachRecord(const std::string& campaign,
                     const std::function<void(const v1::RunRecord&)>& visit,
                     const AnyOf& classes = {});
  std::vector<v1::ResultRow> Results(const std::string& campaign, const AnyOf& classes = {});
  std::vector<v1::FailureRow> Failures(const std::string& campaign, const AnyOf& classes = {});
  // Of the request's filter it heeds only the classes, and may give other classes' rows too.
  std::vector<v1::Comparison> Comparisons(const v1::StreamComparisonsRequest& request);
  v1::GetAttemptResponse Attempt(const std::string& attempt_id);
  // Newest first.
  std::vector<v1::DeviceAttempt> LastAttempts(DeviceId device);

 private:
  // Returns whether no record was left out.
  bool Gather(const std::string& campaign, const AnyOf& classes, CampaignResults& results);
  std::vector<v1::Comparison> CompareClasses(const v1::StreamComparisonsRequest& request,
                                             const AnyOf& classes, double threshold);

  Database snapshot_;
  std::function<void()> check_;
};

}  // namespace paddock
