#include "coordinator/models/formats/gguf_companions.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <re2/re2.h>

#include "coordinator/models/formats/gguf_quant.h"

namespace paddock {

std::string CompanionByName(const std::string& path) {
  // llama.cpp's converter puts these in front of a head's name.
  static const RE2 kDraftPrefix("^(mtp|dflash|eagle3|dspark)-");
  const std::string name = path.substr(path.rfind('/') + 1);
  const std::string lower = absl::AsciiStrToLower(name);
  if (RE2::PartialMatch(name, kDraftPrefix)) return companion::kDraftHead;
  if (absl::StrContains(lower, "mmproj")) return companion::kProjector;
  // With a quantization in the name, it is more likely a model that was made with one.
  if (absl::StrContains(lower, "imatrix") && QuantIn(path).empty()) {
    return companion::kImportanceMatrix;
  }
  if (lower.starts_with("ggml-vocab-") || lower.ends_with("-vocab.gguf")) {
    return companion::kVocabulary;
  }
  return lower.ends_with("-lora.gguf") ? companion::kAdapter : "";
}

bool NameRaisesDoubt(const std::string& path) {
  static const RE2 kHint(
      "(?i)mtp|nextn|dflash|dspark|eagle|draft|assistant|mmproj|projector|imatrix|lora|adapter|"
      R"(vocab|(Q4_0|IQ4_NL)_[48]_[48]|Q4_[23]\b)");
  return RE2::PartialMatch(path, kHint);
}

}  // namespace paddock
