#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include "coordinator/cli/client/lab_session.h"
#include "coordinator/cli/commands/commands.h"
#include "coordinator/cli/commands/engine_build.h"
#include "coordinator/cli/views/terminal.h"
#include "coordinator/engines/engines.h"
#include "proto/base/error.h"
#include "proto/base/quantities.h"

namespace paddock {
namespace {

void BuildEngine(const Invocation& call) {
  const LabFolder& folder = call.folder();
  EngineSource source = {.folder = call.Path("--src"), .variants = call.Texts("--variant")};
  const std::string name = absl::AsciiStrToLower(call.Text("NAME"));
  RequireEngineName(name);
  if (call.Has("--ref")) {
    source.commit = GitRepository(source.folder).Commit(call.Text("--ref")).id();
  } else if (!std::filesystem::exists(source.folder / "include/llama.h")) {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("{} has no include/llama.h; --src takes a checkout of llama.cpp",
                            source.folder.string()));
  }
  const BuiltEngine built(source);
  std::string version;
  WithLab(folder, Need::kData,
          [&](LabSession& session) { version = built.Put(session.client(), name); });
  Say(fmt::format("The lab at {} has {} as engine = \"{}\".", folder.Where(), version, name));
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
                     {.name = "--ref",
                      .about = "Build this branch, tag or commit, whatever is checked out",
                      .value = "REF"},
                     {.name = "--variant",
                      .about = "Build only this variant",
                      .choices = {kBuiltInVariants.begin(), kBuiltInVariants.end()},
                      .repeats = true}},
      .run = BuildEngine,
      .examples = {"paddock engines build main --src ~/llama.cpp",
                   "paddock engines build my-branch --src . --variant jspi",
                   "paddock engines build release --src . --ref v0.9.0"}};
  return {.name = "engines",
          .about = "List engines, or build one",
          .parameters = {FormatOption()},
          .run = PrintEngines,
          .subcommands = {build},
          .examples = {"paddock engines", "paddock engines build main --src ~/llama.cpp"}};
}

}  // namespace paddock
