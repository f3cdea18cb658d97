// Engines: reading them from a folder, and taking them from an operator.
#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <vector>

#include "paddock/v1/lab.pb.h"
#include "proto/wire/artifact_folder.h"

namespace paddock {

inline constexpr const char* kBuiltInEngine = "llama.cpp";
// The same with Paddock's patches.
inline constexpr const char* kTunedEngine = "llama.cpp-tuned";
// What wasm/build.sh can make of it, or of an operator's checkout.
inline constexpr std::array kBuiltInVariants = {"jspi", "asyncify", "simd"};

// The files of a folder. They are copied into `artifacts` unless that is null.
v1::Bundle ReadBundle(const std::filesystem::path& folder, ArtifactFolder* artifacts);

// From a folder that has one for each variant, as wasm/build.sh leaves it.
v1::Engine ReadEngine(const std::string& name, const std::filesystem::path& folder,
                      ArtifactFolder* artifacts);

// The engines that `share_folder` has a build of, the built-in one always and first.
std::vector<std::string> InstalledEngineNames(const std::filesystem::path& share_folder);

inline v1::Engine ReadInstalledEngine(const std::string& name,
                                      const std::filesystem::path& share_folder,
                                      ArtifactFolder* artifacts) {
  return ReadEngine(name, share_folder / "engines" / name, artifacts);
}

// These are Paddock's own, whether or not they are installed.
inline bool IsReservedEngineName(const std::string& name) {
  return name == kBuiltInEngine || name == kTunedEngine || name == "native" || name == "wllama" ||
         name == "transformers.js" || name == "litert-lm";
}

// Whether it is a build of Paddock's own C++ that today's harness can't drive.
bool HasOtherGlue(const v1::EngineManifest& manifest);

// Throws kInvalidArgument for a name that an operator's engine can't have.
void RequireEngineName(const std::string& name);

// The engine as its uploaded files describe it. Throws kInvalidArgument where they fall short.
v1::Engine CheckUploadedEngine(const v1::Engine& uploaded, const ArtifactFolder& artifacts);

v1::ListEnginesResponse SummariseEngines(const std::vector<v1::Engine>& engines);

}  // namespace paddock
