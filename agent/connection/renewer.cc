#include "agent/connection/renewer.h"

#include <fmt/core.h>

#include <algorithm>

#include "agent/base/log.h"
#include "proto/base/proto_time.h"

namespace paddock::agent {
namespace {

// The wall clock may be set meanwhile, or `join` may store another certificate.
constexpr Duration kLongestWait = std::chrono::minutes(1);

Duration TimeUntilDue(const v1::Credentials& credentials) {
  return FromProto(credentials.renew_at()) - WallNow();
}

}  // namespace

void Renewer::Run(const std::stop_token& stop) {
  Clock::time_point next_look = kNever;
  for (;;) {
    const std::optional<bool> connected = changes_.Pop(next_look, stop);
    if (stop.stop_requested()) return;
    if (connected.has_value()) {
      next_look = *connected ? Clock::now() : kNever;
    } else {
      const Clock::duration pause = RenewIfDue();
      next_look = Clock::now() + pause;
    }
  }
}

Clock::duration Renewer::RenewIfDue() {
  std::string fault;
  try {
    v1::Credentials credentials = current_();
    if (TimeUntilDue(credentials) <= Duration::zero()) {
      const std::string old_certificate = credentials.certificate();
      credentials = renew_(std::move(credentials));
      identity_.Replace(old_certificate, credentials);
      LogInfo("renewed the certificate");
    }
    if (const Duration left = TimeUntilDue(credentials); left > Duration::zero()) {
      backoff_.Reset();
      return std::max<Clock::duration>(std::min(left, kLongestWait), kShortestPause);
    }
    fault = "the new certificate is already due to be renewed; check this computer's clock";
  } catch (const std::exception& error) {
    fault = fmt::format("can't renew the certificate: {}", error.what());
  }
  const Duration pause = backoff_.Next();
  LogWarning(fmt::format("{} (next try in {:g} s)", fault, Seconds(pause)));
  return pause;
}

}  // namespace paddock::agent
