// What safaridriver means when it refuses a session. It has no codes for this, only words.
#pragma once

#include <cstdint>
#include <string>

namespace paddock::agent {

enum class Remedy : std::uint8_t {
  // A driver that has just started refuses phones that it has not yet looked at.
  kAskAgain,
  // Safari lets go of an abandoned session within two minutes.
  kWaitForSafari,
  kRestartDriver,
  kPerson,
};

struct SafariFault {
  Remedy remedy = Remedy::kAskAgain;
  // One line with the fix. Empty for words that we don't know.
  std::string advice;
};

SafariFault ExplainRefusal(const std::string& message, bool on_phone);

inline constexpr const char* kUnlockAdvice =
    "it is locked; unlock it, and set Auto-Lock to Never in Settings > Display & Brightness";

}  // namespace paddock::agent
