#include "coordinator/lab/engines.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "proto/common/error.h"
#include "proto/common/json_file.h"

namespace paddock {
namespace {

namespace fs = std::filesystem;

// JSPI is the faster, so it goes first.
constexpr std::array<std::string_view, 2> kVariants = {"jspi", "asyncify"};
constexpr const char* kManifest = "manifest.json";
constexpr std::size_t kMaxEngineNameBytes = 64;

bool IsPlainName(const std::string& name) {
  return !name.empty() && !name.starts_with('.') &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._-") == std::string::npos;
}

void Seal(v1::Bundle& bundle) {
  std::sort(
      bundle.mutable_files()->begin(), bundle.mutable_files()->end(),
      [](const v1::Artifact& one, const v1::Artifact& other) { return one.name() < other.name(); });
  std::string listing;
  for (const v1::Artifact& file : bundle.files()) {
    listing += fmt::format("{}  {}\n", file.sha256(), file.name());
  }
  bundle.set_sha256(Sha256Hex(listing));
}

void Require(bool holds, const char* rule) {
  if (!holds) throw Error(ErrorCode::kInvalidArgument, rule);
}

v1::EngineBuild CheckUploadedBuild(const v1::Bundle& bundle, const ArtifactFolder& artifacts) {
  v1::EngineBuild build;
  Seal(*build.mutable_bundle() = bundle);
  for (const v1::Artifact& file : bundle.files()) {
    Require(IsPlainName(file.name()) && artifacts.Has(file.sha256()) &&
                fs::file_size(artifacts.PathOf(file.sha256())) == file.size_bytes(),
            "upload each of an engine's files first, under a plain lower-case name");
    if (file.name() == kManifest) {
      ReadJsonFile(artifacts.PathOf(file.sha256()), *build.mutable_manifest());
    }
  }
  const v1::EngineManifest& manifest = build.manifest();
  Require(std::ranges::count(kVariants, manifest.variant()) > 0 &&
              !manifest.engine_version().empty() && !manifest.build_config().empty() &&
              !manifest.integration().sdk().empty(),
          "each bundle needs a manifest.json with its variant, engine version, build "
          "configuration and SDK");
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
  Seal(bundle);
  return bundle;
}

v1::Engine ReadEngine(const std::string& name, const fs::path& folder, ArtifactFolder* artifacts) {
  v1::Engine engine;
  engine.set_name(name);
  for (const std::string_view variant : kVariants) {
    if (!fs::exists(folder / variant / kManifest)) continue;
    v1::EngineBuild& build = *engine.add_builds();
    ReadJsonFile(folder / variant / kManifest, *build.mutable_manifest());
    *build.mutable_bundle() = ReadBundle(folder / variant, artifacts);
  }
  return engine;
}

void RequireEngineName(const std::string& name) {
  Require(IsPlainName(name) && name.size() <= kMaxEngineNameBytes,
          "an engine's name is up to 64 lower-case letters, digits, dots, - and _");
  Require(!IsReservedEngineName(name),
          "llama.cpp, native and wllama are Paddock's own names; choose another, such as main");
}

v1::Engine CheckUploadedEngine(const v1::Engine& uploaded, const ArtifactFolder& artifacts) {
  RequireEngineName(uploaded.name());
  std::vector<v1::EngineBuild> builds;
  for (const v1::EngineBuild& build : uploaded.builds()) {
    builds.push_back(CheckUploadedBuild(build.bundle(), artifacts));
  }
  v1::Engine engine;
  engine.set_name(uploaded.name());
  for (const std::string_view variant : kVariants) {
    const auto build = std::ranges::find(builds, variant, [](const v1::EngineBuild& candidate) {
      return candidate.manifest().variant();
    });
    if (build != builds.end()) *engine.add_builds() = *build;
  }
  Require(!builds.empty() && engine.builds_size() == uploaded.builds_size(),
          "an engine has one bundle for each of its variants");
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
