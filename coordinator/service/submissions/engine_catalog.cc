#include "coordinator/service/submissions/engine_catalog.h"

#include <algorithm>

#include "coordinator/engines/bundles.h"
#include "coordinator/engines/engines.h"
#include "coordinator/store/engine_store.h"

namespace paddock {

std::vector<v1::Engine> EngineCatalog::All() const {
  std::vector<v1::Engine> engines;
  for (const std::string& name : InstalledEngineNames(share_folder_)) {
    engines.push_back(ReadInstalledEngine(name, share_folder_, nullptr));
  }
  for (v1::Engine& uploaded : Uploaded()) engines.push_back(std::move(uploaded));
  return engines;
}

std::vector<v1::Engine> EngineCatalog::Uploaded() const {
  Database snapshot = thread_.Snapshot();
  return store::ListEngines(snapshot);
}

void EngineCatalog::Put(const Actor& actor, const v1::Engine& uploaded) {
  const v1::Engine engine = CheckUploadedEngine(uploaded, artifacts_);
  if (std::ranges::count(InstalledEngineNames(share_folder_), engine.name()) > 0) {
    throw Error(ErrorCode::kInvalidArgument,
                engine.name() + " is installed with the coordinator; choose another name");
  }
  thread_.Write([&](LabState& lab, Database& database) {
    store::PutEngine(database, engine);
    lab.audit.Add(actor, "engine.put", engine.name(), engine.builds(0).manifest().engine_version());
  });
}

}  // namespace paddock
