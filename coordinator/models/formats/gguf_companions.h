// GGUF files that are published beside models, and don't run by themselves.
#pragma once

#include <string>

namespace paddock {

// Each is the rest of a sentence that starts with the file's name.
namespace companion {
inline constexpr const char* kAdapter = "is an adapter, not a whole model";
inline constexpr const char* kDraftHead = "is a draft head, not a whole model";
inline constexpr const char* kImportanceMatrix = "is an importance matrix, not a model";
inline constexpr const char* kProjector = "is a projector for images or sound, not a model";
inline constexpr const char* kVocabulary = "has no weights";
}  // namespace companion

// One of those, where the name leaves no doubt. Otherwise empty.
std::string CompanionByName(const std::string& path);

// Whether the name hints at a companion or a removed tensor type. Only the header can tell: both
// whole models and draft heads are published as NAME-MTP-BF16.gguf.
bool NameRaisesDoubt(const std::string& path);

}  // namespace paddock
