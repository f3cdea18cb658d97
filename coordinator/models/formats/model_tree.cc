#include "coordinator/models/formats/model_tree.h"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/models/formats/formats.h"
#include "proto/base/text.h"
#include "proto/wire/file_tree.h"

namespace paddock {

std::vector<std::string> ListModelFiles(const std::filesystem::path& named,
                                        const FileSource& source) {
  const ModelFormat& format = FormatOf(named.native());
  const std::string main_file = format.MainFile(named);
  const std::filesystem::path root = RootOf(named, main_file);
  const auto require_tree = [&](const std::vector<std::string>& paths) {
    if (const std::optional<std::string> stray = FindStrayPath(paths)) {
      throw DamagedModel(
          fmt::format("{} lists \"{:.200}\", which is there twice, or is no path within its folder",
                      main_file, Printable(*stray)));
    }
  };
  const auto size = [&](const std::string& path) {
    require_tree({path});
    return source.size(root / path);
  };
  const auto read = [&](const std::string& path) {
    if (size(path) > kMaxIndexBytes) {
      throw DamagedModel(path + " is over 16 MiB, too large to be read for a model's files");
    }
    return source.read(root / path);
  };
  std::vector<std::string> paths = format.OtherFiles(
      main_file,
      {.has = [&](const std::string& path) { return size(path).has_value(); }, .read = read});
  paths.insert(paths.begin(), main_file);
  require_tree(paths);
  return paths;
}

std::filesystem::path RootOf(std::filesystem::path named, const std::string& main_file) {
  for (auto depth = std::ranges::count(main_file, '/'); depth >= 0; --depth) {
    named = named.parent_path();
  }
  return named;
}

}  // namespace paddock
