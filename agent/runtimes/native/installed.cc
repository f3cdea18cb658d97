#include "agent/runtimes/native/installed.h"

#include <fmt/core.h>

#include <string>

#include "agent/base/log.h"
#include "agent/base/read_files.h"
#include "proto/base/error.h"
#include "proto/base/json_file.h"
#include "proto/base/paths.h"
#include "proto/wire/bundle.h"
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
  const std::uint32_t glue = engine.manifest().glue_version();
  // Another maker's engine states none.
  const bool is_ours = glue != 0 || engine.name() == "native" || engine.name() == "native-local";
  if (is_ours && glue != kGlueVersion) {
    throw Error(ErrorCode::kFailedPrecondition,
                "it was built by another version of Paddock; run `wasm/native/build.sh`, "
                "and start the agent again");
  }
  v1::Bundle bundle;
  for (const fs::path& path : ListFolder(folder)) {
    v1::Artifact& file = *bundle.add_files();
    file.set_name(path.filename());
    file.set_sha256(FileSha256Hex(path));
  }
  SealBundle(bundle);
  engine.set_sha256(bundle.sha256());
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
