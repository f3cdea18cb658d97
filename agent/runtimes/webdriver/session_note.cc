#include "agent/runtimes/webdriver/session_note.h"

#include <fmt/core.h>

#include <cstdlib>
#include <sstream>

#include "agent/base/log.h"
#include "agent/base/read_files.h"
#include "agent/runtimes/webdriver/webdriver_client.h"
#include "proto/base/files.h"

namespace paddock::agent {

void NoteSession(const std::filesystem::path& note, std::uint16_t port, const std::string& id) {
  try {
    WriteFileDurably(note, fmt::format("{} {}\n", port, id));
  } catch (const std::exception& error) {
    LogWarning(fmt::format("{}, so killing the agent would leave a session open", error.what()));
  }
}

void CloseNotedSession() {
  constexpr std::chrono::seconds kLimit{5};
  const char* note = std::getenv(kSessionNoteVariable);
  if (note == nullptr) return;
  std::istringstream words(ReadText(note));
  std::uint16_t port = 0;
  std::string id;
  if (!(words >> port >> id)) return;
  try {
    std::filesystem::remove(note);
    WebDriverClient(port).DeleteSession(id, {.limit = kLimit});
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): nobody is left to tell.
  }
}

}  // namespace paddock::agent
