#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include "coordinator/cli/client/lab_session.h"
#include "coordinator/cli/commands/commands.h"
#include "coordinator/cli/commands/engine_build.h"
#include "coordinator/cli/commands/engine_check.h"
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

void AddEngine(const Invocation& call) {
  const LabFolder& folder = call.folder();
  const std::string name = absl::AsciiStrToLower(call.Text("NAME"));
  RequireEngineName(name);
  const EngineFolder files = ReadEngineFolder(call.Path("--dir"));
  std::string version;
  WithLab(folder, Need::kData,
          [&](LabSession& session) { version = PutEngineFolder(session.client(), name, files); });
  Say(fmt::format("The lab at {} has {} as engine = \"{}\". `{}` tries it.", folder.Where(),
                  version, name, folder.Command("engines check " + name + " MODEL")));
}

void RemoveEngine(const Invocation& call) {
  const std::string name = absl::AsciiStrToLower(call.Text("NAME"));
  WithLab(call.folder(), Need::kData,
          [&](LabSession& session) { session.client().RemoveEngine(name); });
  Say(fmt::format("The lab no longer has {}. Campaigns that ran it keep their builds.", name));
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
  const Parameter name = {.name = "NAME", .about = "What campaigns call it", .required = true};
  const Command add = {
      .name = "add",
      .about = "Upload an engine of your own: an adapter, a manifest and its files",
      .parameters = {name,
                     {.name = "--dir", .about = "Its folder", .value = "DIR", .required = true}},
      .run = AddEngine,
      .examples = {"paddock engines add my-app --dir dist"}};
  const Command remove = {.name = "remove",
                          .about = "Forget an engine that was added or built",
                          .parameters = {name},
                          .run = RemoveEngine,
                          .examples = {"paddock engines remove my-app"}};
  return {.name = "engines",
          .about = "List, build, add, check or remove engines",
          .parameters = {FormatOption()},
          .run = PrintEngines,
          .subcommands = {build, add, EngineCheckCommand(), remove},
          .examples = {"paddock engines", "paddock engines build main --src ~/llama.cpp"}};
}

}  // namespace paddock
