#include "coordinator/cli/commands/engine_build.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/ascii.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "coordinator/bisect/names.h"
#include "coordinator/cli/client/child_environment.h"
#include "coordinator/cli/client/command_chore.h"
#include "coordinator/cli/client/interrupt.h"
#include "coordinator/cli/client/lab_folder.h"
#include "coordinator/cli/views/terminal.h"
#include "proto/base/error.h"
#include "proto/base/files.h"
#include "proto/base/random_id.h"

namespace paddock {
namespace {

namespace fs = std::filesystem;

// As wasm/build.sh exits.
constexpr int kCommitDoesNotBuild = 3;

ProcessOptions BuildScript(const EngineSource& source, std::vector<std::string> arguments) {
  std::error_code missing;
  const fs::path script = fs::canonical(ShareFolder() / "build-engine", missing);
  if (missing) {
    throw Error(ErrorCode::kFailedPrecondition,
                "building an engine needs the checkout of Paddock that this was built from");
  }
  arguments.insert(arguments.end(), source.variants.begin(), source.variants.end());
  if (!source.commit.empty()) arguments.insert(arguments.end(), {"--commit", source.commit});
  ProcessOptions options = {
      .program = script, .arguments = std::move(arguments), .environment = ChildEnvironment()};
  options.environment["LLAMA_CPP_DIR"] = fs::absolute(source.folder);
  return options;
}

Error NotBuilt() {
  return {ErrorCode::kInternal, "the engine was not built, and the lab is unchanged; see above"};
}

void RemoveBuild(const fs::path& folder) {
  std::error_code ignored;
  fs::remove_all(folder, ignored);
}

}  // namespace

BuiltEngine::BuiltEngine(const EngineSource& source)
    : folder_(fs::temp_directory_path() / ("paddock-engine-" + RandomId())) {
  ProcessOptions script = BuildScript(source, {"--out", folder_});
  script.output = STDERR_FILENO;
  MakePrivateFolder(folder_);
  absl::Cleanup remove_unless_built = [&] { RemoveBuild(folder_); };
  const ChildProcess build(script);
  // A signal that was sent to this program alone must end the build too.
  const OnInterrupt pass_on([&] { kill(build.id(), SIGTERM); });
  const ProcessExit exit = build.Wait();
  ThrowIfInterrupted();
  exists_ = exit.succeeded();
  if (!exists_ && (source.commit.empty() || exit.by_signal || exit.number != kCommitDoesNotBuild)) {
    throw NotBuilt();
  }
  std::move(remove_unless_built).Cancel();
}

BuiltEngine::~BuiltEngine() { RemoveBuild(folder_); }

std::string BuiltEngine::Put(const LabClient& lab, const std::string& name) const {
  if (!exists_) throw NotBuilt();
  return PutEngineFolder(lab, name, ReadEngineFolder(folder_));
}

std::string PutEngineFolder(const LabClient& lab, const std::string& name, EngineFolder folder) {
  Chore chore = CommandChore();
  for (const auto& [path, file] : folder.files) {
    lab.Upload(path, file, chore, [](const v1::Transfer&) {});
  }
  folder.engine.set_name(name);
  lab.PutEngine(folder.engine);
  return folder.engine.builds(0).manifest().engine_version();
}

std::optional<std::string> EngineOfCommit(const LabClient& lab, const GitRepository& repository,
                                          const v1::BisectCommit& commit,
                                          const std::vector<std::string>& variants) {
  const EngineSource source = {repository.folder(), commit.id(), variants};
  const ProcessOutput key = RunToEnd(BuildScript(source, {"--key"}));
  if (!key.exit.succeeded()) throw NotBuilt();
  std::string name = "build-" + std::string(absl::StripAsciiWhitespace(key.output));
  const bool known =
      std::ranges::count(lab.Engines().engines(), name, &v1::EngineSummary::engine) > 0;
  Say(fmt::format("{} {} ({}).", known ? "The lab has a build of" : "Building",
                  ShortId(commit.id()), commit.subject()));
  if (known) return name;
  const BuiltEngine built(source);
  if (!built.exists()) return std::nullopt;
  built.Put(lab, name);
  return name;
}

}  // namespace paddock
