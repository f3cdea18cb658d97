#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <vector>

namespace paddock::agent {

struct ProcessFacts {
  pid_t id = 0;
  pid_t parent = 0;
  pid_t session = 0;
  // Larger for a process that started later.
  std::uint64_t start_time = 0;
  // The pipes that are its standard output and error. Zero for one that is no pipe.
  std::array<std::uint64_t, 2> output_pipes = {};
};

// The list may end in zeros.
std::vector<pid_t> OwnUsersProcessIds();

// This user's living processes.
std::vector<ProcessFacts> ListProcesses();

}  // namespace paddock::agent
