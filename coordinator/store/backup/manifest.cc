#include "coordinator/store/backup/manifest.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <set>

#include "coordinator/store/migrations.h"
#include "proto/base/files.h"
#include "proto/wire/digest.h"

namespace paddock::backup {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Entry, path, bytes, sha256)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Manifest, paddock_version, made_at, computer, schema, files)

namespace {

namespace fs = std::filesystem;

constexpr const char* kManifestFile = "backup.json";
constexpr int kFormat = 1;

[[noreturn]] void RefuseDamaged(const fs::path& file, const std::string& fault) {
  throw Error(ErrorCode::kDataLoss, fmt::format("{} is damaged: {}", file.string(), fault));
}

void CheckPaths(const fs::path& file, const Manifest& manifest) {
  std::set<std::string> paths;
  for (const Entry& entry : manifest.files) {
    if ((entry.path != kSnapshotFile && !IsBackedUp(entry.path)) ||
        !paths.insert(entry.path).second) {
      RefuseDamaged(file, fmt::format("it should not list {}", entry.path));
    }
  }
  if (!paths.contains(kSnapshotFile) || !paths.contains(kAuthorityFile)) {
    RefuseDamaged(file, "it lacks the database or the CA");
  }
}

}  // namespace

std::uint64_t Manifest::Bytes() const {
  std::uint64_t bytes = 0;
  for (const Entry& entry : files) bytes += entry.bytes;
  return bytes;
}

bool Manifest::HasLatestSchema() const { return schema == LatestSchema(); }

bool IsBackedUp(const fs::path& path) {
  const fs::path folder = path.parent_path();
  const fs::path name = path.filename();
  if (folder == kArtifactFolder) return IsSha256Hex(name.string());
  if (folder == kSyntheticFolder) return name.extension() == ".sha256";
  if (folder == kAgentFolder)
    return name == "key.pem" || name == "credentials.json" || name == "hardware.json";
  return path == kAuthorityFile;
}

void WriteManifest(const fs::path& backup, const Manifest& manifest) {
  nlohmann::json json = manifest;
  json["format"] = kFormat;
  WriteFileDurably(backup / kManifestFile, json.dump(2) + "\n");
}

Manifest ReadManifest(const fs::path& backup) {
  const fs::path file = backup / kManifestFile;
  if (!fs::exists(file)) {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("{} has no {}, so it is not a backup, or one that was never finished",
                            backup.string(), kManifestFile));
  }
  try {
    const auto json = nlohmann::json::parse(ReadFile(file));
    if (json.at("format") > kFormat || json.at("schema") > LatestSchema()) {
      throw Error(ErrorCode::kFailedPrecondition,
                  fmt::format("{} is from a newer Paddock; upgrade Paddock to restore it",
                              backup.string()));
    }
    auto manifest = json.get<Manifest>();
    CheckPaths(file, manifest);
    return manifest;
  } catch (const nlohmann::json::exception& error) {
    RefuseDamaged(file, error.what());
  }
}

}  // namespace paddock::backup
