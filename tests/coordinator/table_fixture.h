#pragma once

#include <absl/strings/str_split.h>

#include <string>
#include <vector>

#include "proto/base/files.h"
#include "tests/support/fixtures.h"

namespace paddock {

// The rows of a tab-separated fixture, without its comments and its heading.
inline std::vector<std::vector<std::string>> FixtureRows(const std::string& name) {
  const std::string text = ReadFile(Fixture(name));
  std::vector<std::vector<std::string>> rows;
  for (const auto line : absl::StrSplit(text, '\n', absl::SkipEmpty())) {
    if (line.front() != '#') rows.push_back(absl::StrSplit(line, '\t'));
  }
  rows.erase(rows.begin());
  return rows;
}

}  // namespace paddock
