#pragma once

#include <pthread.h>

#include <csignal>

namespace paddock {

// Blocks the signals that ask a program to stop, and returns them for sigwait(). Call before any
// thread starts. Under nohup, a closed terminal is not one of them.
inline sigset_t BlockStopSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  struct sigaction hang_up = {};
  sigaction(SIGHUP, nullptr, &hang_up);
  if (hang_up.sa_handler != SIG_IGN) sigaddset(&signals, SIGHUP);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

}  // namespace paddock
