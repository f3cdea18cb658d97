#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace paddock {

struct ChildOptions {
  // The program's path, and its arguments.
  std::vector<std::string> words;
  // Added to our own environment, of which HF_TOKEN is left out.
  std::map<std::string, std::string> environment;
  // Its standard input, if not ours.
  int input = -1;
  // Takes its output and errors. Without it, both go to our standard error.
  std::filesystem::path log;
  // Keeps Ctrl-C from it.
  bool own_group = false;
};

// Starts the program with no signal blocked. The caller waits for it.
pid_t StartChild(const ChildOptions& options);

}  // namespace paddock
