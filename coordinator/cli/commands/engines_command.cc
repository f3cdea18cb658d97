#include <absl/cleanup/cleanup.h>
#include <absl/strings/ascii.h>
#include <fmt/core.h>
#include <unistd.h>

#include "coordinator/cli/client/child_environment.h"
#include "coordinator/cli/client/command_chore.h"
#include "coordinator/cli/client/lab_session.h"
#include "coordinator/cli/commands/commands.h"
#include "coordinator/cli/views/terminal.h"
#include "coordinator/engines/engines.h"
#include "proto/base/error.h"
#include "proto/base/process.h"
#include "proto/base/quantities.h"
#include "proto/base/random_id.h"

namespace paddock {
namespace {

namespace fs = std::filesystem;

void RunBuild(const fs::path& source, const std::vector<std::string>& variants,
              const fs::path& out) {
  std::error_code missing;
  const fs::path script = fs::canonical(ShareFolder() / "build-engine", missing);
  if (missing) {
    throw Error(ErrorCode::kFailedPrecondition,
                "building an engine needs the checkout of Paddock that this was built from");
  }
  ProcessOptions build = {.program = script,
                          .arguments = {"--out", out},
                          .environment = ChildEnvironment(),
                          .output = STDERR_FILENO};
  build.arguments.insert(build.arguments.end(), variants.begin(), variants.end());
  build.environment["LLAMA_CPP_DIR"] = fs::absolute(source);
  if (!ChildProcess(build).Wait().succeeded()) {
    throw Error(ErrorCode::kInternal,
                "the engine was not built, and the lab is unchanged; see above");
  }
}

void BuildEngine(const Invocation& call) {
  const LabFolder& folder = call.folder();
  const fs::path source = call.Path("--src");
  const std::string name = absl::AsciiStrToLower(call.Text("NAME"));
  RequireEngineName(name);
  if (!fs::exists(source / "include/llama.h")) {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("{} has no include/llama.h; --src takes a checkout of llama.cpp",
                            source.string()));
  }
  const fs::path out = fs::temp_directory_path() / ("paddock-engine-" + RandomId());
  MakePrivateFolder(out);
  const absl::Cleanup remove_out = [&] {
    std::error_code ignored;
    fs::remove_all(out, ignored);
  };
  RunBuild(source, call.Texts("--variant"), out);

  const v1::Engine engine = ReadEngine(name, out, nullptr);
  WithLab(folder, Need::kData, [&](LabSession& session) {
    Chore chore = CommandChore();
    for (const v1::EngineBuild& build : engine.builds()) {
      for (const v1::Artifact& file : build.bundle().files()) {
        session.client().Upload(out / build.manifest().variant() / file.name(), file, chore,
                                [](const v1::Transfer&) {});
      }
    }
    session.client().PutEngine(engine);
  });
  Say(fmt::format("The lab at {} has {} as engine = \"{}\".", folder.Where(),
                  engine.builds(0).manifest().engine_version(), name));
}

void PrintEngines(const Invocation& call) {
  v1::ListEnginesResponse response;
  WithLab(call.folder(), Need::kData,
          [&](LabSession& session) { response = session.client().Engines(); });
  Listing listing(call.format(), *v1::EngineSummary::descriptor(),
                  {"engine", "variant", "version", "build", ">size", "sdk", ">glue lines"});
  for (const v1::EngineSummary& engine : response.engines()) {
    const v1::Integration& notes = engine.integration();
    listing.Add(engine, {engine.engine(), engine.variant(), engine.engine_version(),
                         engine.build_config(), FormatSize(engine.size_bytes()), notes.sdk(),
                         notes.has_glue_lines() ? std::to_string(notes.glue_lines()) : "-"});
  }
  listing.Finish();
}

}  // namespace

Command EnginesCommand() {
  const Command build = {
      .name = "build",
      .about = "Build a llama.cpp checkout, and upload it",
      .parameters = {{.name = "NAME", .about = "What campaigns call it", .required = true},
                     {.name = "--src", .about = "The checkout", .value = "DIR", .required = true},
                     {.name = "--variant",
                      .about = "Build only this variant",
                      .choices = {kBuiltInVariants.begin(), kBuiltInVariants.end()},
                      .repeats = true}},
      .run = BuildEngine,
      .examples = {"paddock engines build main --src ~/llama.cpp",
                   "paddock engines build my-branch --src . --variant jspi"}};
  return {.name = "engines",
          .about = "List engines, or build one",
          .parameters = {FormatOption()},
          .run = PrintEngines,
          .subcommands = {build},
          .examples = {"paddock engines", "paddock engines build main --src ~/llama.cpp"}};
}

}  // namespace paddock
