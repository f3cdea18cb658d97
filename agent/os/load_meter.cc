#include "agent/os/load_meter.h"

#include <algorithm>
#include <utility>

namespace paddock::agent {
namespace {

constexpr double kRoundingSeconds = 0.005;

double FamilySeconds(const LoadReading& reading) {
  double seconds = 0;
  for (const pid_t id : FamilyOf(reading.agent, reading.processes)) {
    seconds += reading.processes.at(id).seconds;
  }
  return seconds;
}

// Nothing where a process of the job took its time with it, as one does that nobody waits for.
std::optional<double> OwnSeconds(const LoadReading& from, const LoadReading& to) {
  double seconds = FamilySeconds(to) - FamilySeconds(from);
  if (seconds < -kRoundingSeconds) return std::nullopt;
  for (const auto& [id, process] : to.processes) {
    if (!process.helps) continue;
    const auto earlier = from.processes.find(id);
    const double before = earlier == from.processes.end() ? 0 : earlier->second.seconds;
    seconds += std::max(process.seconds - before, 0.0);
  }
  return std::max(seconds, 0.0);
}

}  // namespace

std::set<pid_t> FamilyOf(pid_t ancestor, const ProcessTimes& processes) {
  if (!processes.contains(ancestor)) return {};
  std::set<pid_t> family = {ancestor};
  for (std::size_t known = 0; known < family.size();) {
    known = family.size();
    for (const auto& [id, process] : processes) {
      if (family.contains(process.parent)) family.insert(id);
    }
  }
  return family;
}

LoadMeter::LoadMeter(LoadReader read) : read_(std::move(read)), last_(read_()) {}

void LoadMeter::Update() {
  const LoadReading from = std::exchange(last_, read_());
  const LoadReading& to = last_;
  const double seconds = Seconds(to.at - from.at);
  load_.set_seconds(load_.seconds() + seconds);
  load_.set_cpus(to.cpus);
  load_.set_source(to.source);

  const bool counts =
      from.counted_seconds > 0 && to.counted_seconds > from.counted_seconds && from.cpus == to.cpus;
  if (counts && from.processes.contains(from.agent) && to.processes.contains(to.agent)) {
    const double busy = to.busy_seconds - from.busy_seconds;
    const double own = OwnSeconds(from, to).value_or(busy);
    load_.set_own_cpu_seconds(load_.own_cpu_seconds() + own);
    load_.set_other_cpu_seconds(load_.other_cpu_seconds() + busy - own);
  }
  if (counts && from.steal_seconds && to.steal_seconds) {
    // It can run backwards when a virtual machine is moved.
    const double stolen = std::max(*to.steal_seconds - *from.steal_seconds, 0.0);
    load_.set_steal_seconds(load_.steal_seconds() + stolen);
  }
  std::optional<double> pressure;
  if (to.short_of_memory) pressure = *to.short_of_memory ? seconds : 0;
  if (from.memory_pressure_seconds && to.memory_pressure_seconds) {
    pressure = *to.memory_pressure_seconds - *from.memory_pressure_seconds;
  }
  if (pressure) load_.set_memory_pressure_seconds(load_.memory_pressure_seconds() + *pressure);
}

v1::HostLoad LoadMeter::load() const {
  v1::HostLoad load = load_;
  // A system samples its total, but times each process, so the difference may fall below zero.
  if (load.other_cpu_seconds() < 0) load.set_other_cpu_seconds(0);
  return load;
}

}  // namespace paddock::agent
