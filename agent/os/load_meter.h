// What a computer does besides the agent's job.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "paddock/v1/device.pb.h"
#include "proto/base/waiting.h"

namespace paddock::agent {

struct ProcessTime {
  pid_t parent = 0;
  // Its CPU time, with that of the children that it has waited for.
  double seconds = 0;
  // It works for the job without descending from the agent, as a kernel thread does.
  bool helps = false;
};

// Read from the highest id down. A child that ends meanwhile is then found in its parent's time.
using ProcessTimes = std::map<pid_t, ProcessTime>;

// `ancestor`, and all that descend from it.
std::set<pid_t> FamilyOf(pid_t ancestor, const ProcessTimes& processes);

// Running totals. What can't be read is absent.
struct LoadReading {
  Clock::time_point at = Clock::now();
  std::uint32_t cpus = 0;
  // Of all processors, idle or not. It shows whether the system counts at all.
  double counted_seconds = 0;
  // The part of that which processes used.
  double busy_seconds = 0;
  std::optional<double> steal_seconds;
  std::optional<double> memory_pressure_seconds;
  // In place of that, where the system doesn't time it.
  std::optional<bool> short_of_memory;
  pid_t agent = 0;
  ProcessTimes processes;
  std::string source;
};

using LoadReader = std::function<LoadReading()>;

// Adds up the load from its construction on. The agent and all that it starts are the job's own.
class LoadMeter {
 public:
  explicit LoadMeter(LoadReader read);

  // Takes a reading. One every few seconds keeps up with helpers that come and go.
  void Update();
  // Up to the last reading.
  [[nodiscard]] v1::HostLoad load() const;

 private:
  LoadReader read_;
  LoadReading last_;
  v1::HostLoad load_;
};

}  // namespace paddock::agent
