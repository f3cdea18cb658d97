#include "native/events.h"

#include <iostream>

namespace paddock::native {

void Send(const char* kind, const nlohmann::json& value) {
  // Bytes that aren't UTF-8 become U+FFFD.
  const std::string line = nlohmann::json{{kind, value}}.dump(
      /*indent=*/-1, ' ', /*ensure_ascii=*/false, nlohmann::json::error_handler_t::replace);
  // A driver may have left a line of its own unfinished.
  std::cout << '\n' + line + '\n' << std::flush;
}

void StartPhase(const char* phase, uint32_t run) {
  Send("phase_start", {{"phase", phase}, {"run", run}});
}

void SendFailure(const char* kind, const std::string& message) {
  Send("failure", {{"kind", kind}, {"message", message}});
}

}  // namespace paddock::native
