#include "coordinator/engines/engine_folder.h"

#include <fmt/core.h>

#include "coordinator/engines/manifest.h"
#include "proto/base/error.h"
#include "proto/wire/bundle.h"
#include "proto/wire/digest.h"

namespace paddock {
namespace {

namespace fs = std::filesystem;

constexpr int kMaxBundleFiles = 500;
constexpr std::uint64_t kMaxBundleBytes = std::uint64_t{1} << 30;

[[noreturn]] void RefuseFolder(const fs::path& folder, const std::string& problem) {
  throw Error(ErrorCode::kInvalidArgument, fmt::format("{} {}", folder.string(), problem));
}

// Hidden files may hold secrets, and no page can import from node_modules by a bare name.
bool IsLeftOut(const fs::path& path) {
  return path.filename().string().starts_with('.') || path.filename() == "node_modules";
}

// Without their hashes, so that a folder that is too large is refused at once.
v1::Bundle ListBundle(const fs::path& folder) {
  v1::Bundle bundle;
  std::uint64_t bytes = 0;
  for (fs::recursive_directory_iterator entry(folder), end; entry != end; ++entry) {
    if (IsLeftOut(entry->path())) {
      entry.disable_recursion_pending();
      continue;
    }
    const std::string name = entry->path().lexically_relative(folder);
    if (entry->is_directory() && !entry->is_symlink()) continue;
    if (!entry->is_regular_file() || !IsBundlePath(name)) {
      RefuseFolder(entry->path(), "is no file named with letters, digits and . - _ @ + alone");
    }
    v1::Artifact& file = *bundle.add_files();
    file.set_name(name);
    file.set_size_bytes(entry->file_size());
    bytes += file.size_bytes();
    if (bundle.files_size() > kMaxBundleFiles || bytes > kMaxBundleBytes) {
      RefuseFolder(folder, "has over 500 files or 1 GiB; give it only what the page loads");
    }
  }
  return bundle;
}

void AddBuild(const fs::path& folder, EngineFolder& found) {
  v1::Bundle bundle = ListBundle(folder);
  v1::EngineBuild& build = *found.engine.add_builds();
  *build.mutable_manifest() = ReadUploadedManifest(folder / kManifest, bundle);
  for (v1::Artifact& file : *bundle.mutable_files()) {
    file.set_sha256(FileSha256Hex(folder / file.name()));
    found.files.emplace_back(folder / file.name(), file);
  }
  *build.mutable_bundle() = std::move(bundle);
}

}  // namespace

EngineFolder ReadEngineFolder(const fs::path& folder) {
  if (!fs::is_directory(folder)) RefuseFolder(folder, "is not a folder");
  EngineFolder found;
  if (fs::exists(folder / kManifest)) {
    AddBuild(folder, found);
    return found;
  }
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (!IsLeftOut(entry.path()) && entry.is_directory() && fs::exists(entry.path() / kManifest)) {
      AddBuild(entry.path(), found);
    }
  }
  if (found.files.empty()) RefuseFolder(folder, "has no manifest.json, nor has any folder in it");
  return found;
}

}  // namespace paddock
