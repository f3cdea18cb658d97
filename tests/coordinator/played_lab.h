// The real scheduler and store, with agents that a test plays.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "coordinator/service/members/revocation.h"
#include "coordinator/service/transactions/committer.h"
#include "coordinator/store/campaign_summary.h"
#include "coordinator/store/member_store.h"
#include "coordinator/store/migrations.h"
#include "proto/base/random_id.h"
#include "tests/coordinator/lab_reader.h"
#include "tests/coordinator/samples.h"
#include "tests/coordinator/submitting.h"
#include "tests/support/scratch_folder.h"

namespace paddock {

class RecordingLink : public AgentLink {
 public:
  using AgentLink::AgentLink;
  void Send(v1::AttendResponse message) override {
    if (message.has_job()) jobs.push_back(message.job());
    if (message.has_revocation()) revoked.push_back(message.revocation().attempt_id());
  }
  void Close(const Error& /*reason*/) override { closed = true; }

  std::vector<v1::Job> jobs;
  std::vector<std::string> revoked;
  bool closed = false;
};

using Link = std::shared_ptr<RecordingLink>;

class PlayedLab : public testing::Test {
 protected:
  PlayedLab() { Restart(); }

  void Restart(bool serves_all = true) {
    committer_.reset();
    database_ = std::make_unique<Database>(folder_.path() / "lab.sqlite");
    Migrate(*database_);
    committer_ = std::make_unique<Committer>(
        *database_, ProcessState{.environment = {.now = [&] { return now_; },
                                                 .wall_time = [&] { return WallTimeNow(); },
                                                 .new_id = RandomId},
                                 .serves_all = serves_all,
                                 .health_check = health_check_});
    lab_ = &committer_->Load();
  }

  [[nodiscard]] WallTime WallTimeNow() const {
    return started_ + std::chrono::floor<Duration>(now_.time_since_epoch());
  }

  void Elapse(Duration time) {
    now_ += time;
    lab_->Tick();
    lab_->Committed();
  }

  Link Connect(const std::string& agent, const std::vector<std::string>& held = {},
               const std::vector<std::string>& keys = {"host"}) {
    v1::LabMember member;
    member.set_id(agent);
    store::SaveMember(*database_, member);
    v1::AttendRequest message;
    for (const std::string& key : keys) {
      (*message.mutable_inventory()->add_devices() = description_).set_key(key);
    }
    message.mutable_inventory()->mutable_held_attempt_ids()->Add(held.begin(), held.end());
    const auto link = std::make_shared<RecordingLink>(agent);
    Send(link, message);
    return link;
  }

  void Send(const Link& link, const v1::AttendRequest& message) {
    lab_->agents.Receive(link, message);
    lab_->Committed();
  }

  std::string AskForJob(const Link& link, const std::string& key = "host") {
    v1::AttendRequest message;
    message.mutable_job_request()->set_device_key(key);
    const std::size_t before = link->jobs.size();
    Send(link, message);
    return link->jobs.size() > before ? link->jobs.back().attempt_id() : "";
  }

  void Report(const std::string& agent, const std::string& attempt_id,
              v1::Report report = SampleReport()) {
    ReportAndTakeNext(agent, attempt_id, std::move(report), /*wants_job=*/false);
  }

  // Gives the attempt that comes with the answer.
  std::string ReportAndTakeNext(const std::string& agent, const std::string& attempt_id,
                                v1::Report report = SampleReport(), bool wants_job = true) {
    report.set_attempt_id(attempt_id);
    v1::SubmitReportRequest request;
    *request.mutable_report() = report;
    request.set_wants_job(wants_job);
    const v1::SubmitReportResponse response = lab_->agents.AcceptReport(agent, request);
    lab_->Committed();
    return response.next_job().attempt_id();
  }

  void RunAll(const Link& link) {
    for (std::string attempt; !(attempt = AskForJob(link)).empty();) Report(link->agent(), attempt);
  }

  CampaignId Submit(const v1::Campaign& campaign) {
    return SubmitAtOnce(*lab_, campaign, WallTimeNow());
  }
  void Revoke(const std::string& member, const std::string& reason) {
    RevokeMember(*lab_, *database_, kAda, member, reason, WallTimeNow());
  }
  CampaignControl& Campaigns() { return lab_->campaign_control; }
  const LabStatus& Status() { return lab_->status; }
  v1::CampaignSummary Summary(CampaignId id = 1) {
    return store::SummariseCampaign(*database_, id);
  }
  std::string WaitingFor() { return Status().Progress(1).devices(0).waiting_for(); }

  LabReader Read() { return LabReader(folder_.path() / "lab.sqlite"); }

  // The names of those that a campaign with this [devices] table would take.
  std::vector<std::string> Included(const std::string& devices) {
    std::vector<std::string> names;
    for (const Placement& placement :
         PlaceCampaign(SampleCampaign(1, "[devices]\n" + devices), lab_->candidates.All())) {
      if (!placement.jobs.empty()) names.push_back(placement.device.name);
    }
    return names;
  }

  // How many of campaign 1's records have each cause or reason for not counting.
  std::map<std::string, int> Tally() {
    std::map<std::string, int> tally;
    Read().ForEachRecord("1", [&](const v1::RunRecord& record) {
      ++tally[record.counted() ? "counted" : record.excluded_reason() + record.error_cause()];
    });
    return tally;
  }

  const v1::Campaign campaign_ = SampleCampaign(2, "rounds = 1");
  const v1::Campaign health_check_ = SampleCampaign(1, "mode = 'support'");
  const WallTime started_ = WallNow();
  // Of the devices that connect.
  v1::DeviceDescription description_ = SampleDevice().description;
  ScratchFolder folder_;
  Instant now_;
  std::unique_ptr<Database> database_;
  std::unique_ptr<Committer> committer_;
  // Calls through it are not in a transaction.
  LabState* lab_ = nullptr;
};

}  // namespace paddock
