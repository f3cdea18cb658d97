#include "tests/bench/fleet/process.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <csignal>
#include <ctime>
#include <fstream>
#include <stdexcept>
#include <utility>

namespace paddock::bench {
namespace {

ChildProcess StartQuietly(std::vector<std::string> words) {
  const Descriptor nowhere(open("/dev/null", O_WRONLY | O_CLOEXEC));
  // It looks on PATH, and then becomes the program.
  return ChildProcess({.program = "/usr/bin/env",
                       .arguments = std::move(words),
                       .environment = CurrentEnvironment(),
                       .output = nowhere.get(),
                       .errors = nowhere.get()});
}

}  // namespace

Process::Process(std::vector<std::string> words)
    : name_(words.front()), child_(StartQuietly(std::move(words))) {}

Process::~Process() {
  if (ended_) return;
  kill(child_.id(), SIGKILL);
  child_.Wait();
}

bool Process::HasEnded() {
  if (ended_) return true;
  const std::optional<ProcessExit> exit = child_.TryWait();
  ended_ = exit.has_value();
  if (exit && !exit->succeeded()) throw std::runtime_error(name_ + " " + exit->Describe());
  return ended_;
}

double Process::CpuSeconds() const {
  clockid_t clock = 0;
  timespec used = {};
  if (clock_getcpuclockid(child_.id(), &clock) != 0 || clock_gettime(clock, &used) != 0) {
    throw std::runtime_error(name_ + " has ended");
  }
  return static_cast<double>(used.tv_sec) + (static_cast<double>(used.tv_nsec) / 1e9);
}

double Process::PeakMemoryMiB() const {
  std::ifstream status(fmt::format("/proc/{}/status", child_.id()));
  double kib = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:") status >> kib;
  }
  return kib / 1024;
}

}  // namespace paddock::bench
