#include "agent/os/posix/shutdown.h"

#include <unistd.h>

#include <csignal>
#include <thread>

#include "proto/base/stop_signals.h"

namespace paddock::agent {

std::stop_source WatchForShutdown(bool until_stdin_closes) {
  const sigset_t signals = BlockStopSignals();

  // Neither wait can be cut short, so these threads end with the process.
  std::stop_source shutdown;
  std::thread([shutdown = shutdown, signals]() mutable {
    int signal = 0;
    sigwait(&signals, &signal);
    shutdown.request_stop();
  }).detach();
  if (until_stdin_closes) {
    std::thread([shutdown = shutdown]() mutable {
      char ignored = 0;
      while (read(STDIN_FILENO, &ignored, 1) > 0) {
      }
      shutdown.request_stop();
    }).detach();
  }
  return shutdown;
}

}  // namespace paddock::agent
