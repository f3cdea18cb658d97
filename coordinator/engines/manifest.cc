#include "coordinator/engines/manifest.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <google/protobuf/util/json_util.h>

#include <algorithm>
#include <vector>

#include "coordinator/campaign/spec/engine_options.h"
#include "coordinator/campaign/spec/keys.h"
#include "coordinator/engines/engines.h"
#include "coordinator/models/formats/formats.h"
#include "proto/base/error.h"
#include "proto/base/spelling.h"
#include "proto/base/text.h"
#include "proto/base/user_file.h"
#include "proto/wire/bundle.h"

namespace paddock {
namespace {

constexpr std::size_t kMaxManifestBytes = std::size_t{64} << 10;

using Faults = std::vector<std::string>;

[[noreturn]] void RefuseManifest(const Faults& faults) {
  throw Error(ErrorCode::kInvalidArgument,
              Printable(ValidUtf8(fmt::format("{}: {}", kManifest, fmt::join(faults, "; ")))));
}

// A key that is misspelled would otherwise be dropped in silence.
v1::EngineManifest ParseManifest(const std::filesystem::path& path) {
  const std::string text = ReadUpTo(path, kMaxManifestBytes);
  if (text.size() > kMaxManifestBytes) RefuseManifest({"it is over 64 KiB"});
  v1::EngineManifest manifest;
  const auto status = google::protobuf::util::JsonStringToMessage(text, &manifest);
  if (status.ok()) return manifest;
  const std::string said(status.message());
  const bool of_backend = said.find("Backend") != std::string::npos;
  RefuseManifest({said + (of_backend ? R"(; write "BACKEND_CPU" or "BACKEND_WEBGPU")" : "")});
}

// It leaves each in its usual spelling.
void CheckWords(const char* key, google::protobuf::RepeatedPtrField<std::string>& given,
                const Words& known, Faults& faults) {
  for (std::string& word : given) {
    word = absl::AsciiStrToLower(absl::StripAsciiWhitespace(word));
    if (std::ranges::count(known, word) > 0) continue;
    faults.push_back(
        fmt::format(R"(`{}` can't have "{}", {})", key, word, SuggestSpelling(word, known)));
  }
}

void CheckOwnAdapter(const v1::EngineManifest& manifest, const v1::Bundle& bundle, Faults& faults) {
  const std::string script = manifest.adapter().substr(2);
  if (!script.ends_with(".js") && !script.ends_with(".mjs")) {
    faults.emplace_back("`adapter` must be a .js or .mjs file, which a browser can import");
  } else if (std::ranges::count(bundle.files(), script, &v1::Artifact::name) == 0) {
    faults.push_back(fmt::format("`adapter` names {}, which is not in the folder", script));
  }
  const auto in_browser = [](int backend) {
    return backend == v1::BACKEND_CPU || backend == v1::BACKEND_WEBGPU;
  };
  if (manifest.backends().empty() || !std::ranges::all_of(manifest.backends(), in_browser)) {
    faults.emplace_back(R"(`backends` must list "BACKEND_CPU", "BACKEND_WEBGPU" or both)");
  }
}

void CheckDeclaredOptions(const v1::EngineManifest& manifest, Faults& faults) {
  for (const v1::EngineOption& option : manifest.options()) {
    const auto fault = [&](const char* rule) {
      faults.push_back(fmt::format(R"(the option "{:.64}" {})", option.name(), rule));
    };
    if (!IsOptionWord(option.name()) || !std::ranges::all_of(option.choices(), IsOptionWord)) {
      fault("must have a name and choices of lower-case letters, digits and _");
    }
    if (std::ranges::count(kAxisKeys, option.name()) > 0) fault("is a key of [matrix]; rename it");
    if (FindOption(manifest, option.name()) != &option) fault("is declared twice");
    if (option.choices().empty() && (option.min() < 0 || option.max() <= option.min())) {
      fault("needs `choices`, or a `max` above its `min`, which is 0 or more");
    }
  }
}

}  // namespace

bool IsPlainName(const std::string& name) {
  return !name.empty() && !name.starts_with('.') &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._-") == std::string::npos;
}

v1::EngineManifest ReadUploadedManifest(const std::filesystem::path& path,
                                        const v1::Bundle& bundle) {
  v1::EngineManifest manifest = ParseManifest(path);
  if (manifest.adapter().empty()) manifest.set_adapter("./adapter.js");
  if (std::ranges::count(bundle.files(), manifest.adapter(), &v1::Artifact::name) > 0 &&
      !IsReservedEngineName(manifest.adapter())) {
    manifest.set_adapter("./" + manifest.adapter());
  }
  if (manifest.variant().empty()) manifest.set_variant("default");
  if (manifest.build_config().empty()) manifest.set_build_config("Release");

  Faults faults;
  if (HasOwnAdapter(manifest)) CheckOwnAdapter(manifest, bundle, faults);
  if (!IsPlainName(manifest.variant()) || manifest.variant() == "auto") {
    faults.emplace_back(
        "`variant` must be lower-case letters, digits, dots, - and _, but not auto");
  }
  if (manifest.engine_version().empty()) faults.emplace_back("it has no `engineVersion`");
  if (manifest.integration().sdk().empty()) {
    faults.emplace_back(R"(it needs "integration": {"sdk": "the library's name"})");
  }
  Words formats;
  for (const ModelFormat* format : ModelFormats()) formats.push_back(format->names().id);
  CheckWords("formats", *manifest.mutable_formats(), formats, faults);
  CheckWords("needs", *manifest.mutable_needs(),
             {"jspi", "memory64", "relaxed-simd", "shared-memory", "text-prompt"}, faults);
  CheckDeclaredOptions(manifest, faults);
  if (!faults.empty()) RefuseManifest(faults);
  return manifest;
}

}  // namespace paddock
