// What paddock-agent does, once its command line is understood.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "proto/base/output.h"

namespace paddock::agent {

struct JoinOptions {
  // Absent where the user named none.
  std::optional<std::filesystem::path> data_folder;
  // As it was pasted.
  std::string token;
  // Whether an agent that is in the invite's lab stays as it is, even if it was revoked.
  bool if_needed = false;
  bool as_service = false;
};

void JoinCommand(const JoinOptions& options);

struct RunOptions {
  std::optional<std::filesystem::path> data_folder;
  // A lab on this computer, in place of one that was joined.
  std::optional<std::filesystem::path> lab_folder;
  std::optional<std::uint64_t> cache_cap_bytes;
  bool until_stdin_closes = false;
};

// Serves jobs until the process is told to stop.
void RunCommand(const RunOptions& options);

struct ProbeOptions {
  // These name the agent whose certificate phones are tried with.
  std::optional<std::filesystem::path> data_folder;
  std::optional<std::filesystem::path> lab_folder;
  Format format = Format::kTable;
};

// Prints this computer's devices, browsers and state. It waits for a job that is being measured.
void ProbeCommand(const ProbeOptions& options);

struct ProfileOptions {
  std::optional<std::filesystem::path> data_folder;
  std::optional<std::filesystem::path> lab_folder;
  std::filesystem::path file;
};

// Writes the profile with which an iPhone or iPad trusts this agent's pages.
void ProfileCommand(const ProfileOptions& options);

}  // namespace paddock::agent
