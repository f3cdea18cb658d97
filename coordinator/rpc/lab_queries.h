// LabService's listings, with their filters and pages.
#pragma once

#include <functional>
#include <utility>

#include "coordinator/service/lab.h"
#include "paddock/v1/lab.pb.h"

namespace paddock {

// For one call, whose caller has been let in.
class LabQueries {
 public:
  template <typename Response>
  using Send = std::function<void(const Response&)>;

  // `check` is called all along, and may throw.
  LabQueries(Lab& lab, std::function<void()> check) : lab_(&lab), check_(std::move(check)) {}

  [[nodiscard]] v1::GetCampaignResponse Answer(const v1::GetCampaignRequest& request) const;
  [[nodiscard]] v1::ListCampaignsResponse Answer(const v1::ListCampaignsRequest& request) const;
  [[nodiscard]] v1::GetDeviceResponse Answer(const v1::GetDeviceRequest& request) const;
  [[nodiscard]] v1::ListDevicesResponse Answer(const v1::ListDevicesRequest& request) const;
  [[nodiscard]] v1::GetDefaultBaselineResponse Answer(
      const v1::GetDefaultBaselineRequest& request) const;

  void Stream(const v1::StreamResultsRequest& request,
              const Send<v1::StreamResultsResponse>& send) const;
  void Stream(const v1::StreamRunsRequest& request, const Send<v1::StreamRunsResponse>& send) const;
  void Stream(const v1::StreamFailuresRequest& request,
              const Send<v1::StreamFailuresResponse>& send) const;
  void Stream(const v1::StreamComparisonsRequest& request,
              const Send<v1::StreamComparisonsResponse>& send) const;
  void Stream(const v1::StreamAuditLogRequest& request,
              const Send<v1::StreamAuditLogResponse>& send) const;

 private:
  Lab* lab_;
  std::function<void()> check_;
};

}  // namespace paddock
