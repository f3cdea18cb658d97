#include "coordinator/rpc/lab_queries.h"

#include <algorithm>
#include <map>
#include <set>

#include "coordinator/results/default_baseline.h"
#include "coordinator/results/table/row_filter.h"
#include "coordinator/rpc/page.h"
#include "coordinator/service/control/lab_status.h"
#include "coordinator/service/queries/result_queries.h"
#include "coordinator/store/campaign_store.h"
#include "coordinator/store/campaign_summary.h"

namespace paddock {
namespace {

template <typename Request>
Page PageOf(Lab& lab, const Request& request) {
  return {lab.membership().authority().pin(), request};
}

// Gives its id.
std::string PinCampaign(Page& page, Database& snapshot, const std::string& campaign) {
  return page.Pin([&] { return std::to_string(store::FindCampaign(snapshot, campaign)); });
}

// Sends each row only once the next is known, since the last of a page carries the token.
template <typename Response>
class PageSender {
 public:
  PageSender(Page& page, const LabQueries::Send<Response>& send) : page_(&page), send_(&send) {}

  // Gives the message to put the row in, or null where the row is not for this page.
  Response* Admit(RowKey key) {
    if (!page_->Admit(std::move(key))) return nullptr;
    if (std::exchange(holding_, true)) (*send_)(held_);
    return &held_;
  }

  void Finish() {
    held_.set_next_page_token(page_->NextToken());
    if (holding_) (*send_)(held_);
  }

 private:
  Page* page_;
  const LabQueries::Send<Response>* send_;
  Response held_;
  bool holding_ = false;
};

template <typename Row, typename Response>
void SendTable(std::vector<Row> rows, const RowPicker& picker, Page& page,
               const LabQueries::Send<Response>& send) {
  std::multimap<RowKey, Row*> ordered;
  for (Row& row : rows) {
    if (picker.Picks(row)) ordered.emplace(RowKeyOf(row), &row);
  }
  PageSender sender(page, send);
  const RowKey* previous = nullptr;
  std::uint64_t namesakes = 0;
  for (const auto& [key, row] : ordered) {
    namesakes = previous != nullptr && *previous == key ? namesakes + 1 : 0;
    previous = &key;
    RowKey unique = key;
    unique.push_back(Sortable(namesakes));
    if (Response* response = sender.Admit(std::move(unique))) {
      *response->mutable_row() = std::move(*row);
    }
  }
  sender.Finish();
}

}  // namespace

v1::GetCampaignResponse LabQueries::Answer(const v1::GetCampaignRequest& request) const {
  Database snapshot = lab_->thread().Snapshot();
  const CampaignId id = store::FindCampaign(snapshot, request.campaign());
  v1::GetCampaignResponse response;
  *response.mutable_campaign() = store::LoadCampaign(snapshot, id);
  for (v1::CampaignDevice& device : store::DevicesOfCampaign(snapshot, id)) {
    *response.add_devices() = std::move(device);
  }
  lab_->thread().Ask(
      [&](LabState& lab) { *response.mutable_progress() = lab.status.Progress(id); });
  // Read last, so that a campaign that has finished is never summed up as running.
  Database later = lab_->thread().Snapshot();
  v1::CampaignSummary& summary = *response.mutable_summary() = store::SummariseCampaign(later, id);
  if (summary.state() == "stopped" && !response.progress().finished()) {
    summary.set_state(response.progress().state());
  }
  return response;
}

v1::ListCampaignsResponse LabQueries::Answer(const v1::ListCampaignsRequest& request) const {
  const AnyOf names(request.names());
  const AnyOf states(
      request.states(), "states",
      {"running", "paused", "stopped", "ending", "finished", "cancelled", "expired", "imported"});
  Page page = PageOf(*lab_, request);
  Database snapshot = lab_->thread().Snapshot();
  std::vector<std::pair<CampaignId, std::string>> campaigns = store::CampaignNames(snapshot);
  if (request.newest_first()) std::ranges::reverse(campaigns);

  v1::ListCampaignsResponse response;
  for (const auto& [id, name] : campaigns) {
    const RowKey key = {Sortable(request.newest_first() ? -id : id)};
    if (key <= page.after() || !names.Allows(name)) continue;
    check_();
    v1::CampaignSummary summary = store::SummariseCampaign(snapshot, id);
    if (summary.state() == "stopped") {
      lab_->thread().Ask([&](LabState& lab) { lab.status.UpdateState(summary); });
    }
    if (!states.Allows(summary.state())) continue;
    if (!page.Admit(key)) break;
    *response.add_campaigns() = std::move(summary);
  }
  response.set_next_page_token(page.NextToken());
  return response;
}

v1::GetDeviceResponse LabQueries::Answer(const v1::GetDeviceRequest& request) const {
  v1::GetDeviceResponse response;
  DeviceId device = 0;
  lab_->thread().Ask([&](LabState& lab) {
    device = lab.devices.Named(request.device());
    response = lab.status.Show(device);
  });
  for (v1::DeviceAttempt& attempt :
       ResultQueries(lab_->thread().Snapshot(), check_).LastAttempts(device)) {
    *response.add_attempts() = std::move(attempt);
  }
  return response;
}

v1::ListDevicesResponse LabQueries::Answer(const v1::ListDevicesRequest& request) const {
  const AnyOf classes(request.device_classes());
  const AnyOf states(request.states(), "states",
                     {"revoked", "drained", "quarantined", "offline", "busy", "idle"});
  const std::set<std::string> labels(request.labels().begin(), request.labels().end());
  const Page start = PageOf(*lab_, request);
  v1::ListDevicesResponse response;
  lab_->thread().Ask([&](LabState& lab) {
    Page page = start;
    response.Clear();
    const auto& by_name = lab.devices.by_name();
    for (auto next = page.after().empty() ? by_name.begin() : by_name.upper_bound(page.after()[0]);
         next != by_name.end() && !page.ended(); ++next) {
      const KnownDevice& known = lab.devices.at(next->second);
      if (!classes.Allows(known.description.device_class()) ||
          !std::ranges::includes(known.labels, labels)) {
        continue;
      }
      v1::Device device = lab.status.Describe(known.id);
      if (states.Allows(device.state()) && page.Admit({known.name})) {
        *response.add_devices() = std::move(device);
      }
    }
    response.set_next_page_token(page.NextToken());
  });
  return response;
}

v1::GetDefaultBaselineResponse LabQueries::Answer(
    const v1::GetDefaultBaselineRequest& request) const {
  v1::StreamResultsRequest table;
  *table.mutable_filter()->mutable_device_classes() = request.device_classes();
  const v1::Campaign campaign = [&] {
    Database snapshot = lab_->thread().Snapshot();
    const CampaignId id = store::FindCampaign(snapshot, request.campaign());
    table.set_campaign(std::to_string(id));
    return store::LoadCampaign(snapshot, id);
  }();
  std::vector<v1::ResultRow> rows;
  Stream(table, [&](const v1::StreamResultsResponse& one) { rows.push_back(one.row()); });
  v1::GetDefaultBaselineResponse response;
  response.set_baseline(DefaultBaseline(campaign, rows));
  return response;
}

void LabQueries::Stream(const v1::StreamResultsRequest& request,
                        const Send<v1::StreamResultsResponse>& send) const {
  const RowPicker picker(request.filter(), *v1::ResultRow::descriptor());
  Page page = PageOf(*lab_, request);
  const std::string campaign = [&] {
    Database snapshot = lab_->thread().Snapshot();
    return PinCampaign(page, snapshot, request.campaign());
  }();
  SendTable(lab_->tables().Rows(campaign, lab_->thread(), check_, picker.device_classes()), picker,
            page, send);
}

void LabQueries::Stream(const v1::StreamRunsRequest& request,
                        const Send<v1::StreamRunsResponse>& send) const {
  const RowPicker picker(request.filter(), *v1::RunRecord::descriptor());
  Page page = PageOf(*lab_, request);
  Database snapshot = lab_->thread().Snapshot();
  const std::string campaign = PinCampaign(page, snapshot, request.campaign());
  PageSender sender(page, send);
  ResultQueries(std::move(snapshot), check_)
      .Walk(campaign,
            {.classes = picker.device_classes(), .devices = picker.devices(), .from = page.after()},
            [&](RowKey key, v1::RunRecord& record) {
              if (!picker.Picks(record)) return true;
              if (auto* response = sender.Admit(std::move(key))) {
                *response->mutable_record() = std::move(record);
              }
              return !page.ended();
            });
  sender.Finish();
}

void LabQueries::Stream(const v1::StreamFailuresRequest& request,
                        const Send<v1::StreamFailuresResponse>& send) const {
  const RowPicker picker(request.filter(), *v1::FailureRow::descriptor());
  Page page = PageOf(*lab_, request);
  Database snapshot = lab_->thread().Snapshot();
  const std::string campaign = PinCampaign(page, snapshot, request.campaign());
  auto rows =
      ResultQueries(std::move(snapshot), check_).Failures(campaign, picker.device_classes());
  SendTable(std::move(rows), picker, page, send);
}

void LabQueries::Stream(const v1::StreamComparisonsRequest& request,
                        const Send<v1::StreamComparisonsResponse>& send) const {
  const RowPicker picker(request.filter(), *v1::Comparison::descriptor());
  Page page = PageOf(*lab_, request);
  Database snapshot = lab_->thread().Snapshot();
  v1::StreamComparisonsRequest pinned = request;
  pinned.set_campaign(PinCampaign(page, snapshot, request.campaign()));
  if (!request.against().empty()) {
    pinned.set_against(PinCampaign(page, snapshot, request.against()));
  }
  auto rows = ResultQueries(std::move(snapshot), check_).Comparisons(pinned);
  SendTable(std::move(rows), picker, page, send);
}

void LabQueries::Stream(const v1::StreamAuditLogRequest& request,
                        const Send<v1::StreamAuditLogResponse>& send) const {
  Page page = PageOf(*lab_, request);
  Database snapshot = lab_->thread().Snapshot();
  PageSender sender(page, send);
  const std::int64_t after = page.after().empty() ? 0 : NumberIn(page.after()[0]);
  store::WalkAuditLog(snapshot, after, [&](std::int64_t id, const v1::AuditEntry& entry) {
    if (auto* response = sender.Admit({Sortable(id)})) *response->mutable_row() = entry;
    return !page.ended();
  });
  sender.Finish();
}

}  // namespace paddock
