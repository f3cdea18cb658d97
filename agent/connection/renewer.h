#pragma once

#include <functional>
#include <stop_token>
#include <utility>

#include "agent/connection/identity.h"
#include "proto/base/retry.h"
#include "proto/base/waiting.h"

namespace paddock::agent {

// Renews the certificate whenever it is due and the agent is connected. The open connection is left
// alone: the next one uses the new certificate.
class Renewer {
 public:
  // As RenewCertificate().
  using Renew = std::function<v1::Credentials(v1::Credentials)>;

  // `current` gives what the agent would now connect with.
  Renewer(Identity& identity, std::function<v1::Credentials()> current, Renew renew)
      : identity_(identity), current_(std::move(current)), renew_(std::move(renew)) {}

  // On any thread.
  void SetConnected(bool connected) { changes_.Push(connected); }

  // Returns when stopped, though not during a call to the lab.
  void Run(const std::stop_token& stop);

  // Returns how long to wait before looking again.
  Clock::duration RenewIfDue();

 private:
  static constexpr std::chrono::milliseconds kShortestPause{500};

  Identity& identity_;
  std::function<v1::Credentials()> current_;
  Renew renew_;
  Mailbox<bool> changes_;
  Backoff backoff_{kShortestPause, std::chrono::hours(1)};
};

}  // namespace paddock::agent
