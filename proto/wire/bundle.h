// What the coordinator and the agent must both know of an engine's files.
#pragma once

#include <cstdint>
#include <string_view>

#include "paddock/v1/artifact.pb.h"
#include "paddock/v1/engine.pb.h"

namespace paddock {

// The `glue_version` of what wasm/ builds today, as its two manifest.json.in state it.
inline constexpr std::uint32_t kGlueVersion = 1;

// Sorts the files, and sets the hash that names them.
void SealBundle(v1::Bundle& bundle);

// Whether a bundle can have a file at this path, which a URL then spells as it is.
bool IsBundlePath(std::string_view path);

// Whether its adapter is a script in the bundle, and not one of the harness's.
inline bool HasOwnAdapter(const v1::EngineManifest& manifest) {
  return manifest.adapter().starts_with("./");
}

}  // namespace paddock
