// Ctrl-C, and the signals that mean the same.
#pragma once

#include <chrono>
#include <functional>

namespace paddock {

inline constexpr int kInterruptedExitStatus = 130;

// Call before any thread starts. From then on a signal ends the program at once, which loses
// nothing that is stored, unless an OnInterrupt is alive. A second signal always does.
void HandleInterrupts();

bool Interrupted();
// With kCancelled.
void ThrowIfInterrupted();

// Throws kCancelled if there is a signal, before or meanwhile.
void SleepUnlessInterrupted(std::chrono::milliseconds time);

// While it lives, a signal calls `action` on another thread, and the program goes on. If there has
// been a signal already, `action` is called at once. The innermost one is in force.
class OnInterrupt {
 public:
  explicit OnInterrupt(std::function<void()> action = [] {});
  OnInterrupt(const OnInterrupt&) = delete;
  OnInterrupt& operator=(const OnInterrupt&) = delete;
  ~OnInterrupt();

 private:
  std::function<void()> outer_;
};

}  // namespace paddock
