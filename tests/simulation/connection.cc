#include "tests/simulation/connection.h"

#include <algorithm>

#include "proto/wire/protocol_version.h"

namespace paddock::simulation {

Connection::Connection(Stage& stage, SimulatedCoordinator& coordinator, Oracle& oracle,
                       std::string agent, std::string process, Listener listener)
    : AgentLink(std::move(agent), std::move(process)),
      stage_(&stage),
      coordinator_(&coordinator),
      oracle_(&oracle),
      listener_(std::move(listener)),
      process_(coordinator.process()) {}

void Connection::Write(v1::AttendRequest message) {
  last_up_ = std::max(last_up_, Arrival());
  ToCoordinator(last_up_, [this, message = std::move(message)] { Receive(message); });
}

void Connection::Submit(const v1::SubmitReportRequest& request, const OnAnswer& on_answer) {
  ToCoordinator(Arrival(), [=, this] { TakeReport(request, on_answer); });
}

void Connection::Cut() {
  if (std::exchange(cut_, true)) return;
  loses_sent_ = stage_->OneIn(2);
  stage_->After(stage_->Between(0s, 50s), [self = shared_from_this()] { self->EndStream(); });
}

void Connection::Send(v1::AttendResponse message) {
  if (message.has_job()) oracle_->JobSent(agent(), message.job());
  if (message.has_welcome()) {
    message.mutable_welcome()->set_protocol_version(kProtocolVersion);
    oracle_->ForgetRequests(agent());
  }
  if (stream_ended_) return;
  last_down_ = std::max(last_down_, Arrival());
  ToAgent(last_down_, [this, message = std::move(message)] { listener_.on_message(message); });
}

void Connection::Close(const Error& reason) {
  if (stream_ended_) return;
  ToAgent(std::max(last_down_, Arrival()), [this, reason] { listener_.on_end(reason); });
  EndStream();
}

Instant Connection::Arrival() {
  return std::max(stage_->now(), clear_at_) + stage_->Between(1ms, stage_->OneIn(10) ? 2s : 50ms);
}

void Connection::ToCoordinator(Instant arrival, std::function<void()> deliver) {
  if (cut_) return;
  stage_->At(arrival, [this, self = shared_from_this(), deliver = std::move(deliver)] {
    if (loses_sent_) return;
    if (process_ != 0 && process_ == coordinator_->process()) {
      deliver();
    } else if (!cut_) {
      listener_.on_end(Error(ErrorCode::kUnavailable, "nobody is listening"));
    }
  });
}

void Connection::ToAgent(Instant arrival, std::function<void()> deliver) {
  if (!coordinator_->audible()) return;
  stage_->At(arrival, [self = shared_from_this(), deliver = std::move(deliver)] {
    if (!self->cut_) deliver();
  });
}

void Connection::Receive(const v1::AttendRequest& message) {
  if (stream_ended_) return;
  const std::shared_ptr<Connection> self = shared_from_this();
  const std::string asker =
      message.has_job_request() ? DeviceName(agent(), message.job_request().device_key()) : "";
  coordinator_->Post({.work = [self, message](LabState& lab) { lab.agents.Receive(self, message); },
                      .disk = message.has_inventory() ? Disk::kNeeded : Disk::kNotNeeded,
                      .done =
                          [self, asker](const std::optional<Error>& error) {
                            if (error) self->Close(*error);
                            if (!self->stream_ended_ && !asker.empty()) {
                              self->oracle_->JobRequested(asker);
                            }
                          }});
}

void Connection::TakeReport(const v1::SubmitReportRequest& request, const OnAnswer& on_answer) {
  const auto response = std::make_shared<v1::SubmitReportResponse>();
  const auto work = [=, this](LabState& lab) {
    *response = lab.agents.AcceptReport(agent(), request);
  };
  const auto done = [=, this, self = shared_from_this()](const std::optional<Error>& error) {
    if (error) {
      Require(error->code() == ErrorCode::kUnavailable, "report-kept", error->what());
      ToAgent(Arrival(), [on_answer, error] { on_answer(*error); });
      return;
    }
    stage_->Trace("acknowledged " + request.report().attempt_id());
    oracle_->Acknowledged(request.report());
    if (response->has_next_job()) oracle_->JobSent(agent(), response->next_job());
    ToAgent(Arrival(), [=] { on_answer(*response); });
  };
  coordinator_->Post({.work = work, .done = done});
}

void Connection::EndStream() {
  if (std::exchange(stream_ended_, true) || process_ != coordinator_->process()) return;
  coordinator_->Post(
      {.work = [self = shared_from_this()](LabState& lab) { lab.agents.Disconnect(*self); },
       .disk = Disk::kNotNeeded});
}

}  // namespace paddock::simulation
