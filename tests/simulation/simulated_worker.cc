#include "tests/simulation/simulated_worker.h"

#include <utility>

namespace paddock::simulation {

SimulatedWorker::SimulatedWorker(SimulatedComputer& computer, agent::AgentProtocol& protocol,
                                 SimulatedDevice& device)
    : computer_(computer), stage_(computer.stage()), protocol_(protocol), device_(device) {
  protocol_.state().Describe(device_.description());
  AskForJob();
}

void SimulatedWorker::Stop() {
  stopping_ = true;
  protocol_.state().StopAsking(device_.description().key());
  if (attempt_) attempt_->lease.interruption.request_stop();
}

void SimulatedWorker::NoteSleep() {
  if (!attempt_) return;
  attempt_->slept = true;
  attempt_->lease.interruption.request_stop();
}

void SimulatedWorker::AskForJob() {
  if (stopping_) return;
  protocol_.state().AskForJob(device_.description().key(),
                              [this](std::optional<agent::Lease> lease) {
                                if (lease) Start(*std::move(lease));
                              });
}

void SimulatedWorker::Start(agent::Lease lease) {
  AttemptFacts& facts = computer_.facts().attempts.at(lease.job.attempt_id());
  Require(!attempt_, "one-job", lease.job.attempt_id() + " went to a busy device");
  Require(!std::exchange(facts.begun, true), "counted-once",
          lease.job.attempt_id() + " is run twice");
  facts.untroubled = !computer_.troubled();
  if (stopping_) lease.interruption.request_stop();
  attempt_ = {.lease = std::move(lease), .facts = &facts, .next_step = agent::Timer(computer_)};
  if (!attempt_->lease.interruption.stop_requested()) Step(v1::PHASE_FETCH);
  on_interruption_.emplace(attempt_->lease.interruption.get_token(), [this] {
    if (!attempt_->stuck) attempt_->next_step.After(0s, [this] { Finish(); });
  });
}

void SimulatedWorker::Step(v1::Phase phase) {
  AttemptFacts& facts = *attempt_->facts;
  Require(!facts.revoked, "revocation-heeded", facts.job.attempt_id() + " goes on");
  attempt_->phase = phase;
  v1::PhaseStart start;
  start.set_phase(phase);
  protocol_.state().StartPhase(facts.job.attempt_id(), start);
  if (phase == v1::PHASE_LAUNCH) {
    facts.launched_at = stage_.now();
    facts.skew_at_launch = computer_.clock_skew();
  }
  agent::Timer& next = attempt_->next_step;
  if (stage_.Strikes("an agent stuck while its heartbeats go on", 150)) {
    computer_.Trouble(0s);
    // Either a revocation frees it, or nothing does.
    attempt_->stuck = stage_.OneIn(2);
  } else if (phase == v1::PHASE_FETCH) {
    next.After(stage_.Between(0s, 3s), [this] { Step(v1::PHASE_COOLDOWN); });
  } else if (phase == v1::PHASE_COOLDOWN) {
    next.After(FromProto(facts.job.cooldown()), [this] { Step(v1::PHASE_LAUNCH); });
  } else {
    next.After(stage_.Between(1s, stage_.OneIn(8) ? FromProto(facts.job.timeout()) : 15s),
               [this] { Finish(); });
  }
}

void SimulatedWorker::Finish() {
  on_interruption_.reset();
  const Attempt attempt = *std::exchange(attempt_, std::nullopt);
  AttemptFacts& facts = *attempt.facts;
  facts.ended_at = stage_.now();
  facts.skew_at_end = computer_.clock_skew();

  v1::Report report = device_.Measure(facts.job);
  if (attempt.lease.interruption.stop_requested()) report.set_ending(v1::ENDING_INTERRUPTED);
  if (attempt.slept) report.set_ending(v1::ENDING_SLEPT);
  const WallTime now = stage_.true_time();
  *report.mutable_ended_at() = ToProto(WallTime(now + facts.skew_at_end));
  if (attempt.phase == v1::PHASE_LAUNCH) {
    const auto took = std::chrono::floor<Duration>(facts.ended_at - facts.launched_at);
    v1::PhaseRecord& launch = *report.add_phases();
    launch.set_phase(v1::PHASE_LAUNCH);
    *launch.mutable_started_at() = ToProto(WallTime(now - took + facts.skew_at_launch));
  }
  stage_.Trace(facts.device + " ends " + report.attempt_id() + " with " +
               v1::Ending_Name(report.ending()));
  facts.report = report;
  computer_.Owe(facts);
  protocol_.uploader().Deliver(std::move(report), /*wants_job=*/true,
                               [this](agent::Delivery delivery) {
                                 if (delivery.next) {
                                   Start(*std::move(delivery.next));
                                 } else {
                                   AskForJob();
                                 }
                               });
}

}  // namespace paddock::simulation
