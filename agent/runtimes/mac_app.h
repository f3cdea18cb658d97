// What a Mac says of an app without starting it.
#pragma once

#include <filesystem>
#include <optional>
#include <stop_token>
#include <string>

#include "agent/os/posix/tool.h"

namespace paddock::agent {

class MacApp {
 public:
  // Nothing unless `program`, or what it links to, is in an app's Contents/MacOS.
  static std::optional<MacApp> Of(const std::filesystem::path& program, Tools tools);

  // From its Info.plist. Throws kFailedPrecondition if that has none.
  [[nodiscard]] std::string ReadVersion(const std::stop_token& stop) const;
  // Its quarantine attribute, if it is a download that nobody has approved yet. Otherwise empty.
  [[nodiscard]] std::string ReadQuarantine(const std::stop_token& stop) const;
  // One line with the fix, for when Gatekeeper holds it.
  [[nodiscard]] std::string GatekeeperAdvice() const;

  // The program's file name, such as "Google Chrome".
  [[nodiscard]] std::string program_name() const { return program_.filename(); }

 private:
  MacApp(std::filesystem::path program, Tools tools);

  std::filesystem::path program_;
  std::filesystem::path bundle_;
  Tools tools_;
};

}  // namespace paddock::agent
