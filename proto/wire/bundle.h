// What the coordinator and the agent must both know of an engine's files.
#pragma once

#include <cstdint>

#include "paddock/v1/artifact.pb.h"

namespace paddock {

// The `glue_version` of what wasm/ builds today, as its two manifest.json.in state it.
inline constexpr std::uint32_t kGlueVersion = 1;

// Sorts the files, and sets the hash that names them.
void SealBundle(v1::Bundle& bundle);

}  // namespace paddock
