#include "coordinator/store/engine_store.h"

namespace paddock::store {

void PutEngine(Database& database, const v1::Engine& engine) {
  database.Execute("INSERT OR REPLACE INTO engines VALUES (?, ?)", engine.name(),
                   Blob{engine.SerializeAsString()});
}

void RemoveEngine(Database& database, const std::string& name) {
  database.Execute("DELETE FROM engines WHERE name = ?", name);
}

std::vector<v1::Engine> ListEngines(Database& database) {
  std::vector<v1::Engine> engines;
  for (Rows rows = database.Query("SELECT engine FROM engines ORDER BY name"); rows.Next();) {
    engines.push_back(rows.Parsed<v1::Engine>(0));
  }
  return engines;
}

}  // namespace paddock::store
