#include "agent/runtimes/native/installed.h"

#include <fmt/core.h>

#include <string>

#include "agent/base/log.h"
#include "agent/base/sysfs.h"
#include "proto/base/files.h"
#include "proto/base/json_file.h"
#include "proto/wire/digest.h"

namespace paddock::agent {

namespace fs = std::filesystem;

fs::path HostEnginesFolder() {
  return ProgramPath().parent_path().parent_path() / "libexec/paddock/engines";
}

v1::HostEngine ReadHostEngine(const fs::path& folder) {
  v1::HostEngine engine;
  engine.set_name(folder.filename());
  ReadJsonFile(folder / "manifest.json", *engine.mutable_manifest());
  std::string listing;
  for (const fs::path& file : ListFolder(folder)) {
    listing += fmt::format("{}  {}\n", FileSha256Hex(file), file.filename().string());
  }
  engine.set_sha256(Sha256Hex(listing));
  return engine;
}

std::vector<v1::HostEngine> FindHostEngines(const fs::path& folder) {
  std::vector<v1::HostEngine> engines;
  for (const fs::path& engine : ListFolder(folder)) {
    // Such as what an interrupted installation left.
    if (engine.filename().string().starts_with('.')) continue;
    try {
      engines.push_back(ReadHostEngine(engine));
    } catch (const std::exception& error) {
      LogWarning(fmt::format("the engine in {} is left out: {}", engine.string(), error.what()));
    }
  }
  return engines;
}

}  // namespace paddock::agent
