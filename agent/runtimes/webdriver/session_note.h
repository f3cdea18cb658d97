// An open WebDriver session is noted in a file, so that the driver's supervisor can still close it
// when the agent has been killed.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace paddock::agent {

// In the supervisor's environment: the note's path.
inline constexpr const char* kSessionNoteVariable = "PADDOCK_SESSION_NOTE";

// A failure is only logged.
void NoteSession(const std::filesystem::path& note, std::uint16_t port, const std::string& id);

// For a supervisor that is about to kill its program. Does nothing where there is no note.
void CloseNotedSession();

}  // namespace paddock::agent
