// LabService's listings, with their filters and pages.
#pragma once

#include <functional>
#include <string>
#include <utility>

#include "coordinator/service/queries/page.h"
#include "coordinator/service/queries/result_cache.h"
#include "coordinator/service/transactions/lab_thread.h"
#include "paddock/v1/lab.pb.h"

namespace paddock {

// For one call, whose caller has been let in.
class LabQueries {
 public:
  template <typename Response>
  using Send = std::function<void(const Response&)>;

  // `lab_pin` is anything that no other lab has. `check` is called all along, and may throw.
  LabQueries(LabThread& thread, ResultCache& results, std::string lab_pin,
             std::function<void()> check)
      : thread_(&thread),
        results_(&results),
        lab_pin_(std::move(lab_pin)),
        check_(std::move(check)) {}

  // `campaign` is as LabService takes it.
  [[nodiscard]] CampaignId Find(const std::string& campaign) const;
  [[nodiscard]] v1::CampaignSummary Summary(CampaignId campaign) const;
  // Sends its progress twice a second, until it has finished.
  void Watch(CampaignId campaign, const Send<v1::WatchCampaignResponse>& send) const;

  [[nodiscard]] v1::GetAttemptResponse Answer(const v1::GetAttemptRequest& request) const;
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
  // Gives what the listing's first page found.
  CampaignId Find(const std::string& campaign, Page& page) const;

  LabThread* thread_;
  ResultCache* results_;
  std::string lab_pin_;
  std::function<void()> check_;
};

}  // namespace paddock
