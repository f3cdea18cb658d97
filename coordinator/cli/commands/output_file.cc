#include "coordinator/cli/commands/output_file.h"

#include <fmt/core.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "coordinator/cli/views/terminal.h"
#include "proto/base/error.h"
#include "proto/base/output.h"
#include "proto/base/quantities.h"

namespace paddock {

void SaveForOthers(const std::filesystem::path& path, const std::string& content) {
  namespace fs = std::filesystem;
  const bool is_new = !fs::exists(path);
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "w"),
                                                             std::fclose);
  if (!file) {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("can't write {}: {}", path.string(), std::strerror(errno)));
  }
  Print(content, file.get());
  // Unlike a lab's files, it is meant for others.
  std::error_code ignored;
  if (is_new) {
    fs::permissions(path, fs::perms::group_read | fs::perms::others_read, fs::perm_options::add,
                    ignored);
  }
  Say(fmt::format("Wrote {} ({}).", path.string(), FormatSize(content.size())));
}

}  // namespace paddock
