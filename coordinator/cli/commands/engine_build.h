// Building a llama.cpp of the user's, and putting it into a lab.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "coordinator/cli/client/lab_client.h"
#include "coordinator/cli/commands/git_repository.h"
#include "coordinator/engines/engine_folder.h"

namespace paddock {

struct EngineSource {
  std::filesystem::path folder;
  // A whole hash. Empty for what is checked out in the folder.
  std::string commit;
  // Empty for all.
  std::vector<std::string> variants;
};

// Its files last as long as it does.
class BuiltEngine {
 public:
  explicit BuiltEngine(const EngineSource& source);
  BuiltEngine(const BuiltEngine&) = delete;
  BuiltEngine& operator=(const BuiltEngine&) = delete;
  ~BuiltEngine();

  // False where the source's commit does not build. Any other failure is thrown.
  [[nodiscard]] bool exists() const { return exists_; }
  // Gives its version.
  std::string Put(const LabClient& lab, const std::string& name) const;

 private:
  std::filesystem::path folder_;
  bool exists_ = false;
};

// Uploads its files first. Gives its version.
std::string PutEngineFolder(const LabClient& lab, const std::string& name, EngineFolder folder);

// The lab's name for a build of the commit, which is made from all that goes into it. It builds
// only where the lab has none of that name. Empty where the commit does not build.
std::optional<std::string> EngineOfCommit(const LabClient& lab, const GitRepository& repository,
                                          const v1::BisectCommit& commit,
                                          const std::vector<std::string>& variants);

}  // namespace paddock
