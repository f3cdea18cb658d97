#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "agent/os/posix/process_tree.h"

namespace paddock::agent {

struct SystemdUnit {
  // Both are absolute.
  std::filesystem::path program;
  std::filesystem::path data_folder;
  Environment settings;
  // Empty for a user's own unit.
  std::string account;
  std::vector<std::string> groups;
};

// Throws kInvalidArgument for a path or setting that a unit file can't hold.
std::string UnitFileText(const SystemdUnit& unit);

// Only what `unit` changes in the unit that was installed with the program.
std::string DropInText(const SystemdUnit& unit);

}  // namespace paddock::agent
