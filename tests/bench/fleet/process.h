#pragma once

#include <string>
#include <vector>

#include "proto/base/process.h"
#include "proto/base/waiting.h"

namespace paddock::bench {

inline double SecondsSince(Clock::time_point start) { return Seconds(Clock::now() - start); }

// A child, which is killed if it is still there at the end. Its output is thrown away.
class Process {
 public:
  explicit Process(std::vector<std::string> words);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  // Throws if it has failed.
  bool HasEnded();
  [[nodiscard]] double CpuSeconds() const;
  // Resident. Zero once it has ended.
  [[nodiscard]] double PeakMemoryMiB() const;

 private:
  std::string name_;
  ChildProcess child_;
  bool ended_ = false;
};

}  // namespace paddock::bench
