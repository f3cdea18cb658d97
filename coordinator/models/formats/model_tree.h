// From a path that names a model to all of its files.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace paddock {

// Where a model is looked for, on a disk or in a repository.
struct FileSource {
  // Absent where there is no such file.
  std::function<std::optional<std::uint64_t>(const std::filesystem::path&)> size;
  // All of it. Throws where it is missing.
  std::function<std::string(const std::filesystem::path&)> read;
};

// The paths within its tree of the files of the model that `named` stands for, the main one first.
// Throws DamagedModel, also where the model lists a path that leaves its tree.
std::vector<std::string> ListModelFiles(const std::filesystem::path& named,
                                        const FileSource& source);

// The folder at the top of that tree.
std::filesystem::path RootOf(std::filesystem::path named, const std::string& main_file);

}  // namespace paddock
