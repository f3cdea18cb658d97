// The manifest.json of an engine that an operator brings.
#pragma once

#include <filesystem>
#include <string>

#include "paddock/v1/engine.pb.h"

namespace paddock {

inline constexpr const char* kManifest = "manifest.json";

// As an engine's or a variant's must be.
bool IsPlainName(const std::string& name);

// With its defaults filled in. Throws kInvalidArgument with all that is wrong with it.
v1::EngineManifest ReadUploadedManifest(const std::filesystem::path& path,
                                        const v1::Bundle& bundle);

}  // namespace paddock
