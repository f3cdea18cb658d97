// The real scheduler and store, with agents that a test plays.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "coordinator/lab/dispatcher.h"
#include "coordinator/lab/reading.h"
#include "coordinator/store/member_store.h"
#include "coordinator/store/migrations.h"
#include "tests/coordinator/samples.h"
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
    lab_.reset();
    database_ = std::make_unique<Database>(folder_.path() / "lab.sqlite");
    Migrate(*database_);
    lab_ = std::make_unique<Dispatcher>(
        *database_, World{.now = [&] { return now_; }, .wall_time = WallNow, .new_id = RandomId},
        serves_all);
    lab_->Load();
  }

  Link Connect(const std::string& agent, const std::vector<std::string>& held = {},
               const std::vector<std::string>& keys = {"host"}) {
    const std::string secret = RandomId();
    store::AddInvite(*database_, secret, "agent", WallNow(), WallNow() + std::chrono::hours(1));
    store::RedeemInvite(*database_, secret, agent, WallNow());
    v1::AttendRequest message;
    for (const std::string& key : keys) {
      (*message.mutable_inventory()->add_devices() = SampleDevice().description).set_key(key);
    }
    message.mutable_inventory()->mutable_held_attempt_ids()->Add(held.begin(), held.end());
    const auto link = std::make_shared<RecordingLink>(agent);
    Send(link, message);
    return link;
  }

  void Send(const Link& link, const v1::AttendRequest& message) {
    lab_->Receive(link, message);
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
    report.set_attempt_id(attempt_id);
    lab_->AcceptReport(agent, report);
  }

  Reading Read() { return Reading(Database(folder_.path() / "lab.sqlite")); }

  // How many of campaign 1's records have each cause or reason for not counting.
  std::map<std::string, int> Tally() {
    std::map<std::string, int> tally;
    Read().ForEachRecord("1", [&](const v1::RunRecord& record) {
      ++tally[record.counted() ? "counted" : record.excluded_reason() + record.error_cause()];
    });
    return tally;
  }

  const v1::Campaign campaign_ = SampleCampaign(2, "rounds = 1");
  ScratchFolder folder_;
  Instant now_;
  std::unique_ptr<Database> database_;
  std::unique_ptr<Dispatcher> lab_;
};

}  // namespace paddock
