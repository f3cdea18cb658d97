#include "coordinator/cli/client/interrupt.h"

#include <pthread.h>

#include <csignal>
#include <cstdlib>
#include <future>
#include <mutex>
#include <thread>
#include <utility>

#include "proto/base/error.h"
#include "proto/base/stop_signals.h"
#include "proto/machine/chore_pause.h"

namespace paddock {
namespace {

struct State {
  std::mutex mutex;
  bool interrupted = false;
  std::function<void()> action;
};

// Never destroyed, as the thread that waits for signals outlives main.
State& TheState() {
  static auto* const kState = new State;
  return *kState;
}

void Mask(int how, int signal) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, signal);
  pthread_sigmask(how, &signals, nullptr);
}

// Does what Ctrl-Z would have, and returns when the program is continued.
void Suspend() {
  Mask(SIG_UNBLOCK, SIGTSTP);
  pthread_kill(pthread_self(), SIGTSTP);
  Mask(SIG_BLOCK, SIGTSTP);
}

void AwaitSignals(sigset_t signals) {
  State& state = TheState();
  for (int signal = 0; sigwait(&signals, &signal) == 0;) {
    if (signal == SIGTSTP) {
      PauseChoresDuring(Suspend);
      continue;
    }
    const std::scoped_lock lock(state.mutex);
    if (std::exchange(state.interrupted, true) || !state.action) std::_Exit(kInterruptedExitStatus);
    state.action();
  }
}

}  // namespace

void HandleInterrupts() {
  sigset_t signals = BlockStopSignals();
  // A command that is stopped must not keep jobs waiting.
  Mask(SIG_BLOCK, SIGTSTP);
  sigaddset(&signals, SIGTSTP);
  // A reader of its progress that goes away must not stop a campaign.
  Mask(SIG_BLOCK, SIGPIPE);
  std::thread(AwaitSignals, signals).detach();
}

bool Interrupted() {
  const std::scoped_lock lock(TheState().mutex);
  return TheState().interrupted;
}

void ThrowIfInterrupted() {
  if (Interrupted()) throw Error(ErrorCode::kCancelled, "interrupted");
}

void SleepUnlessInterrupted(std::chrono::milliseconds time) {
  std::promise<void> signal;
  const OnInterrupt wake([&] { signal.set_value(); });
  if (signal.get_future().wait_for(time) == std::future_status::ready) {
    throw Error(ErrorCode::kCancelled, "interrupted");
  }
}

OnInterrupt::OnInterrupt(std::function<void()> action) {
  State& state = TheState();
  const std::scoped_lock lock(state.mutex);
  outer_ = std::exchange(state.action, std::move(action));
  if (state.interrupted) state.action();
}

OnInterrupt::~OnInterrupt() {
  const std::scoped_lock lock(TheState().mutex);
  TheState().action = std::move(outer_);
}

}  // namespace paddock
