#include "agent/link/link.h"

#include <fmt/core.h>

#include <algorithm>
#include <random>
#include <utility>

#include "agent/link/identity.h"
#include "agent/log.h"

namespace paddock::agent {
namespace {

constexpr std::chrono::milliseconds kFirstBackOff{200};
constexpr std::chrono::milliseconds kBackOffCeiling = std::chrono::seconds(15);

}  // namespace

Link::Link(CredentialSource credentials, Ledger& ledger)
    : credentials_(std::move(credentials)),
      ledger_(ledger),
      thread_([this](const std::stop_token& stop) { KeepConnected(stop); }) {}

bool Link::Close(Clock::duration limit) {
  thread_.request_stop();
  std::unique_lock lock(mutex_);
  return changed_.wait_for(lock, limit, [this] { return closed_; });
}

v1::SubmitReportResponse Link::Submit(const v1::Report& report, Clock::time_point deadline,
                                      const std::stop_token& stop) {
  return AwaitSession(deadline, stop)->Submit(report, deadline, stop);
}

void Link::Fetch(const std::string& sha256, IncomingArtifact& incoming, Clock::time_point deadline,
                 const std::stop_token& stop) {
  AwaitSession(deadline, stop)->Fetch(sha256, incoming, deadline, stop);
}

void Link::KeepConnected(const std::stop_token& stop) {
  std::minstd_rand random(std::random_device{}());
  std::chrono::milliseconds back_off = kFirstBackOff;
  std::string last_failure;
  while (!stop.stop_requested()) {
    const Clock::time_point start = Clock::now();
    const std::string failure = Connect(stop);
    if (stop.stop_requested()) break;
    // A welcome alone doesn't reset it: two agents with one key would oust each other at full
    // speed.
    if (Clock::now() - start > kBackOffCeiling) {
      back_off = kFirstBackOff;
      last_failure.clear();
    }
    if (std::exchange(last_failure, failure) != failure) LogWarning(failure + " (still trying)");
    // At random, so that a fleet doesn't come back all at once.
    std::uniform_int_distribution pause_ms(back_off.count() / 2, back_off.count());
    SleepFor(std::chrono::milliseconds(pause_ms(random)), stop);
    back_off = std::min(2 * back_off, kBackOffCeiling);
  }
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  changed_.notify_all();
}

std::string Link::Connect(const std::stop_token& stop) {
  v1::Credentials credentials;
  try {
    credentials = credentials_(refused_);
  } catch (const std::exception& error) {
    return error.what();
  }

  const auto session = std::make_shared<Session>(credentials);
  bool welcomed = false;
  const auto on_welcome = [&] {
    welcomed = true;
    LogInfo(fmt::format("connected to the coordinator at {}", credentials.address()));
    SetSession(session);
  };
  std::string failure;
  try {
    session->Attend(ledger_, on_welcome, stop);
  } catch (const Error& error) {
    refused_ = IsRefusedIdentity(error);
    failure = welcomed ? fmt::format("lost the coordinator: {}", error.what())
                       : ExplainFailedConnection(credentials, error);
  }
  SetSession(nullptr);
  return failure;
}

void Link::SetSession(std::shared_ptr<Session> session) {
  const std::scoped_lock lock(mutex_);
  session_ = std::move(session);
  changed_.notify_all();
}

std::shared_ptr<Session> Link::AwaitSession(Clock::time_point deadline,
                                            const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  if (!changed_.wait_until(lock, stop, deadline, [this] { return session_ != nullptr; })) {
    throw Error(ErrorCode::kUnavailable, "not connected to the coordinator");
  }
  return session_;
}

}  // namespace paddock::agent
