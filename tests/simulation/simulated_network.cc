#include "tests/simulation/simulated_network.h"

#include <set>
#include <utility>

namespace paddock::simulation {

class SimulatedNetwork::SimulatedSession final : public agent::Session {
 public:
  SimulatedSession(SimulatedNetwork& network, Listener listener)
      : network_(network), computer_(*network.computer_), stage_(computer_.stage()) {
    const auto receive = [this, pass_on = std::move(listener.on_message)](const auto& message) {
      Note(message);
      pass_on(message);
    };
    connection_ =
        std::make_shared<Connection>(stage_, *network.coordinator_, *network.oracle_,
                                     network.agent_, std::to_string(computer_.process()),
                                     Listener{.on_message = AsTask<v1::AttendResponse>(receive),
                                              .on_end = AsTask<Error>(std::move(listener.on_end))});
    if (stage_.now() < network.blocked_until_) connection_->Cut();
    network.connection_ = connection_.get();
  }

  ~SimulatedSession() override {
    connection_->Cut();
    network_.connection_ = nullptr;
  }

  void Write(v1::AttendRequest message) override {
    if (message.has_job_request()) {
      asking_.insert(message.job_request().device_key());
      if (stage_.Strikes("a job request sent twice", 20)) {
        connection_->Write(message);
        network_.repeated_a_request_ = true;
      }
    }
    connection_->Write(std::move(message));
  }

  void Submit(const v1::SubmitReportRequest& request, OnAnswer on_answer) override {
    // As when a call times out, and then arrives all the same.
    if (stage_.Strikes("a report sent twice", 10)) connection_->Submit(request, [](const auto&) {});
    connection_->Submit(request, AsTask<Answer>(std::move(on_answer)));
    if (stage_.Strikes("a connection cut under a report", 25)) {
      computer_.Trouble(0s);
      stage_.After(stage_.Between(0ms, 100ms), [cut = connection_] { cut->Cut(); });
    }
  }

 private:
  // What arrives is handled once the computer is awake, and if the session is still there.
  template <typename Event>
  std::function<void(const Event&)> AsTask(std::function<void(const Event&)> handle) {
    return [computer = &computer_, alive = std::weak_ptr(alive_),
            handle = std::move(handle)](const Event& event) {
      computer->After(0s, [alive, handle, event] {
        if (!alive.expired()) handle(event);
      });
    };
  }

  void Note(const v1::AttendResponse& message) {
    if (message.has_welcome()) stage_.Trace(network_.agent_ + " is connected");
    if (message.has_revocation()) {
      computer_.facts().attempts.at(message.revocation().attempt_id()).revoked = true;
    }
    if (!message.has_job()) return;
    // The coordinator can't tell a request that crossed a job from one for the next.
    Require(asking_.erase(message.job().device_key()) > 0 || network_.repeated_a_request_,
            "one-job", message.job().attempt_id() + " went to a device that had not asked");
  }

  SimulatedNetwork& network_;
  SimulatedComputer& computer_;
  Stage& stage_;
  std::shared_ptr<bool> alive_ = std::make_shared<bool>();
  std::shared_ptr<Connection> connection_;
  std::set<std::string> asking_;
};

std::unique_ptr<agent::Session> SimulatedNetwork::Open(bool /*refused*/,
                                                       agent::Session::Listener listener) {
  return std::make_unique<SimulatedSession>(*this, std::move(listener));
}

}  // namespace paddock::simulation
