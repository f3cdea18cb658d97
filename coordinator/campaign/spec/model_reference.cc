#include "coordinator/campaign/spec/model_reference.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <string>
#include <vector>

#include "coordinator/campaign/spec/limits.h"
#include "coordinator/campaign/spec/synthetic_shapes.h"
#include "coordinator/models/formats/formats.h"
#include "proto/wire/file_tree.h"

namespace paddock {
namespace {

v1::HubFile ReadHubFile(const Setting& setting, const std::string& text) {
  static const RE2 kWithQuant(R"(([^/:]+/[^/:]+?)\s*:\s*(\*|[\w.-]+))");
  std::string place = text;
  std::string quant;
  RE2::FullMatch(text, kWithQuant, &place, &quant);
  const std::vector<std::string> parts = absl::StrSplit(place, '/');
  const bool has_file = parts.size() > 2 && FindFormat(text) != nullptr;
  if (FindStrayPath({place}) || (quant.empty() && !has_file)) {
    setting.Refuse(
        fmt::format("can't be \"hf:{}\"; name a {} file, as {}, a quantization, as "
                    "hf:OWNER/REPO[@REVISION]:Q4_K_M, or all, as hf:OWNER/REPO:*",
                    text, FormatTitles(), ExampleReference()));
  }
  const std::pair<std::string, std::string> name_and_revision =
      absl::StrSplit(parts[1], absl::MaxSplits('@', 1));
  const auto& [name, revision] = name_and_revision;
  v1::HubFile file;
  file.set_repository(parts[0] + "/" + name);
  file.set_revision(revision.empty() ? "main" : revision);
  file.set_path(absl::StrJoin(parts.begin() + 2, parts.end(), "/"));
  file.set_quant(absl::AsciiStrToUpper(quant));
  return file;
}

v1::SyntheticModel ReadSynthetic(const Setting& setting, const std::string& text) {
  const std::pair<std::string, std::string> parts = absl::StrSplit(text, absl::MaxSplits('/', 1));
  const std::string name = absl::AsciiStrToLower(parts.first);
  const std::string quant = absl::AsciiStrToUpper(parts.second);

  const auto* shape = std::ranges::find(kSyntheticShapes, name, &SyntheticShape::name);
  if (shape == kSyntheticShapes.end()) {
    Words names;
    for (const SyntheticShape& known : kSyntheticShapes) names.push_back(known.name);
    setting.Refuse(
        fmt::format("names no synthetic shape in \"{}\"; {}", text, SuggestSpelling(name, names)));
  }
  Words quants(kSyntheticQuants.begin(), kSyntheticQuants.end());
  if (shape->embedding % kSuperBlock != 0) {
    std::erase_if(quants, [](std::string_view type) { return type.ends_with("_K"); });
  }
  if (std::ranges::count(quants, quant) == 0) {
    setting.Refuse(fmt::format("must be synthetic:{}/QUANT, and QUANT can't be \"{}\"; {}", name,
                               quant, SuggestSpelling(quant, quants)));
  }
  v1::SyntheticModel model;
  model.set_shape(name);
  model.set_quant(quant);
  return model;
}

}  // namespace

v1::Model ReadModelReference(const Setting& setting) {
  const std::string text = setting.Name(kMaxReferenceBytes);
  const std::size_t colon = text.find(':');
  const std::string scheme =
      colon == std::string::npos ? "" : absl::AsciiStrToLower(text.substr(0, colon));
  const std::string rest(absl::StripAsciiWhitespace(text.substr(colon + 1)));

  v1::Model model;
  if (scheme == "hf") {
    *model.mutable_hub() = ReadHubFile(setting, rest);
    const std::string& quant = model.hub().quant();
    const std::string repository(absl::StripAsciiWhitespace(rest.substr(0, rest.find(':'))));
    model.set_reference("hf:" + (quant.empty() ? rest : repository + ":" + quant));
  } else if (scheme == "synthetic") {
    *model.mutable_synthetic() = ReadSynthetic(setting, rest);
    model.set_reference(
        fmt::format("synthetic:{}/{}", model.synthetic().shape(), model.synthetic().quant()));
  } else if (rest.starts_with("//")) {
    setting.Refuse(
        fmt::format("can't be a URL; write {}, or the path of a file", ExampleReference()));
  } else {
    model.set_reference(text);
  }
  return model;
}

std::uint64_t ModelBytes(const v1::Model& model) {
  std::uint64_t bytes = 0;
  for (const v1::Artifact& file : model.files()) bytes += file.size_bytes();
  return bytes;
}

}  // namespace paddock
