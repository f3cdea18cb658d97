#include "agent/base/read_files.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <fstream>

#include "proto/base/text.h"

namespace paddock::agent {

namespace fs = std::filesystem;

std::string ReadText(const fs::path& path) {
  // The kernel's files misstate their size, so they are read to the end.
  std::ifstream file(path);
  std::string text;
  std::getline(file, text, '\0');
  return std::string(absl::StripAsciiWhitespace(ValidUtf8(text)));
}

std::vector<fs::path> ListFolder(const fs::path& folder, std::string_view prefix) {
  std::vector<fs::path> entries;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    if (entry->path().filename().string().starts_with(prefix)) entries.push_back(entry->path());
  }
  std::ranges::sort(entries);
  return entries;
}

}  // namespace paddock::agent
