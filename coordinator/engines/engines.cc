#include "coordinator/engines/engines.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "coordinator/engines/manifest.h"
#include "proto/base/error.h"
#include "proto/base/json_file.h"
#include "proto/wire/bundle.h"

namespace paddock {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxEngineNameBytes = 64;

// The folders in `parent` whose names could be an engine's or a variant's, in order.
std::set<std::string> PlainFolders(const fs::path& parent) {
  std::set<std::string> names;
  std::error_code missing;
  for (const fs::directory_entry& entry : fs::directory_iterator(parent, missing)) {
    const std::string name = entry.path().filename();
    if (IsPlainName(name) && entry.is_directory()) names.insert(name);
  }
  return names;
}

// Ties go by name, backwards, which puts jspi before asyncify.
void PutBestFirst(v1::Engine& engine) {
  const auto rank = [](const v1::EngineBuild& build) {
    return std::tuple(build.manifest().preference(), build.manifest().variant());
  };
  std::sort(engine.mutable_builds()->begin(), engine.mutable_builds()->end(),
            [&](const auto& one, const auto& other) { return rank(one) > rank(other); });
}

void Require(bool holds, const char* rule) {
  if (!holds) throw Error(ErrorCode::kInvalidArgument, rule);
}

v1::EngineBuild CheckUploadedBuild(const v1::Bundle& bundle, const ArtifactFolder& artifacts) {
  v1::EngineBuild build;
  SealBundle(*build.mutable_bundle() = bundle);
  for (const v1::Artifact& file : bundle.files()) {
    Require(IsBundlePath(file.name()) && artifacts.Has(file.sha256()) &&
                fs::file_size(artifacts.PathOf(file.sha256())) == file.size_bytes(),
            "upload each of an engine's files first, under a plain path");
  }
  const auto file = std::ranges::find(bundle.files(), kManifest, &v1::Artifact::name);
  Require(file != bundle.files().end(), "each bundle needs a manifest.json");
  const v1::EngineManifest& manifest = *build.mutable_manifest() =
      ReadUploadedManifest(artifacts.PathOf(file->sha256()), bundle);
  Require(!HasOtherGlue(manifest),
          "the engine was built by another version of Paddock; build it again with this one");
  return build;
}

}  // namespace

v1::Bundle ReadBundle(const fs::path& folder, ArtifactFolder* artifacts) {
  v1::Bundle bundle;
  std::error_code missing;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, missing)) {
    const std::string content = ReadFile(entry.path());
    v1::Artifact& file = *bundle.add_files();
    file.set_name(entry.path().filename());
    file.set_sha256(artifacts != nullptr ? artifacts->Add(content) : Sha256Hex(content));
    file.set_size_bytes(content.size());
  }
  SealBundle(bundle);
  return bundle;
}

v1::Engine ReadEngine(const std::string& name, const fs::path& folder, ArtifactFolder* artifacts) {
  v1::Engine engine;
  engine.set_name(name);
  for (const std::string& variant : PlainFolders(folder)) {
    if (!fs::exists(folder / variant / kManifest)) continue;
    v1::EngineBuild& build = *engine.add_builds();
    ReadJsonFile(folder / variant / kManifest, *build.mutable_manifest());
    *build.mutable_bundle() = ReadBundle(folder / variant, artifacts);
  }
  PutBestFirst(engine);
  return engine;
}

std::vector<std::string> InstalledEngineNames(const fs::path& share_folder) {
  std::vector<std::string> names = {kBuiltInEngine};
  const fs::path engines = share_folder / "engines";
  for (const std::string& name : PlainFolders(engines)) {
    const auto is_built = [&](const std::string& variant) {
      return fs::exists(engines / name / variant / kManifest);
    };
    if (name != kBuiltInEngine && std::ranges::any_of(PlainFolders(engines / name), is_built)) {
      names.push_back(name);
    }
  }
  return names;
}

bool HasOtherGlue(const v1::EngineManifest& manifest) {
  return manifest.adapter() == kBuiltInEngine && manifest.glue_version() != kGlueVersion;
}

void RequireEngineName(const std::string& name) {
  Require(IsPlainName(name) && name.size() <= kMaxEngineNameBytes,
          "an engine's name is up to 64 lower-case letters, digits, dots, - and _");
  Require(!IsReservedEngineName(name),
          "llama.cpp, llama.cpp-tuned, native, wllama, transformers.js and litert-lm are Paddock's "
          "own names; choose another, such as main");
}

v1::Engine CheckUploadedEngine(const v1::Engine& uploaded, const ArtifactFolder& artifacts) {
  RequireEngineName(uploaded.name());
  v1::Engine engine;
  engine.set_name(uploaded.name());
  std::set<std::string> variants;
  for (const v1::EngineBuild& build : uploaded.builds()) {
    const v1::EngineBuild& checked = *engine.add_builds() =
        CheckUploadedBuild(build.bundle(), artifacts);
    variants.insert(checked.manifest().variant());
  }
  Require(!variants.empty() && std::ssize(variants) == uploaded.builds_size(),
          "an engine has one bundle for each of its variants");
  PutBestFirst(engine);
  return engine;
}

v1::ListEnginesResponse SummariseEngines(const std::vector<v1::Engine>& engines) {
  v1::ListEnginesResponse response;
  for (const v1::Engine& engine : engines) {
    for (const v1::EngineBuild& build : engine.builds()) {
      v1::EngineSummary& summary = *response.add_engines();
      summary.set_engine(engine.name());
      summary.set_variant(build.manifest().variant());
      summary.set_engine_version(build.manifest().engine_version());
      summary.set_build_config(build.manifest().build_config());
      summary.set_engine_sha256(build.bundle().sha256());
      *summary.mutable_integration() = build.manifest().integration();
      for (const v1::Artifact& file : build.bundle().files()) {
        summary.set_size_bytes(summary.size_bytes() + file.size_bytes());
      }
    }
  }
  return response;
}

}  // namespace paddock
