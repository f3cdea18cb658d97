#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "agent/connection/agent_state.h"
#include "agent/connection/link.h"
#include "agent/connection/spool.h"
#include "proto/base/retry.h"

namespace paddock::agent {

// Gets reports to the coordinator, starting with those that an earlier process left in the spool.
//
//   spooling ──▶ sending ──▶ acknowledged, or refused for good
//      ▲            │ error, or no connection
//      └── waiting ◀┘
class ReportUploader {
 public:
  using OnDelivery = std::function<void(Delivery)>;

  ReportUploader(const ProtocolContext& context, AgentState& state, const Link& link);

  // For an attempt that is held, which it releases. `on_delivery` is called once.
  void Deliver(v1::Report report, bool wants_job, OnDelivery on_delivery);
  // A session has begun or ended, so no call is under way.
  void Restart();
  // The agent is about to exit. From now on no job is wanted, and each report gets 3 s.
  void Stop();

 private:
  enum class Step : std::uint8_t { kSpooling, kSending, kWaiting };

  struct Upload {
    v1::SubmitReportRequest request;
    OnDelivery on_delivery;
    Backoff backoff;
    Timer retry;
    Timer give_up;
    // While it is spooling, the offloaded work has the request and the next two.
    Step step = Step::kWaiting;
    bool spooled = false;
    bool failed_to_spool = false;
    std::string last_failure;

    [[nodiscard]] const std::string& id() const { return request.report().attempt_id(); }
  };

  void DeliverNextInherited();
  void Try(Upload& upload);
  void TrySpool(Upload& upload);
  void Send(Upload& upload);
  void TryLater(Upload& upload);
  void TakeAnswer(Upload& upload, const Session::Answer& answer);
  void GiveUpSoon(Upload& upload);
  // Forgets the upload, does `tidy_up` to the spool, and then tells the caller.
  void Finish(Upload& upload, Delivery delivery, TaskRunner::Task tidy_up);

  const ProtocolContext& context_;
  AgentState& state_;
  const Link& link_;
  Spool spool_;
  // Those not yet begun. One at a time is read and sent.
  std::vector<std::string> inherited_;
  std::map<std::string, Upload> uploads_;
  bool stopping_ = false;
};

}  // namespace paddock::agent
