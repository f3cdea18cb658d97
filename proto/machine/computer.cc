#include "proto/machine/computer.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>
#include <pwd.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "proto/base/text.h"

namespace paddock {
namespace {

std::string AsName(const std::string& text) {
  constexpr std::size_t kMaxBytes = 200;
  return ValidUtf8(Printable(text).substr(0, kMaxBytes));
}

}  // namespace

std::string ComputerName() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::string GivenComputerName() {
  const char* name = std::getenv("PADDOCK_NAME");
  return name != nullptr ? AsName(std::string(absl::StripAsciiWhitespace(name))) : "";
}

std::string UserAtComputer() {
  passwd entry = {};
  passwd* found = nullptr;
  std::array<char, 4096> texts{};
  getpwuid_r(geteuid(), &entry, texts.data(), texts.size(), &found);
  const std::string user = found != nullptr ? found->pw_name : std::to_string(geteuid());
  const std::string given = GivenComputerName();
  return AsName(fmt::format("{}@{}", user, given.empty() ? ComputerName() : given));
}

}  // namespace paddock
