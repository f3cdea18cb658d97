#include "proto/wire/bundle.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <string>

#include "proto/wire/digest.h"

namespace paddock {

void SealBundle(v1::Bundle& bundle) {
  std::sort(
      bundle.mutable_files()->begin(), bundle.mutable_files()->end(),
      [](const v1::Artifact& one, const v1::Artifact& other) { return one.name() < other.name(); });
  std::string listing;
  for (const v1::Artifact& file : bundle.files()) {
    listing += fmt::format("{}  {}\n", file.sha256(), file.name());
  }
  bundle.set_sha256(Sha256Hex(listing));
}

bool IsBundlePath(std::string_view path) {
  const auto is_plain = [](char character) {
    return absl::ascii_isalnum(character) ||
           std::string_view("./-_@+").find(character) != std::string_view::npos;
  };
  // No part is empty or starts with a dot.
  const std::string whole = fmt::format("/{}/", path);
  return std::ranges::all_of(path, is_plain) && whole.find("/.") == std::string::npos &&
         whole.find("//") == std::string::npos;
}

}  // namespace paddock
