// WebLLM's models: a configuration, an index of tensors, and the shards that hold those.
#include "coordinator/models/formats/mlc.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "coordinator/models/formats/json_files.h"
#include "coordinator/models/formats/weights.h"

namespace paddock {
namespace {

constexpr const char* kMlcConfig = "mlc-chat-config.json";
constexpr const char* kMlcIndex = "tensor-cache.json";

// A matrix is packed into the words of NAME.q_weight, and NAME.q_scale has its scales.
void AddRecord(const nlohmann::json& record, std::uint64_t bits, WeightTally& weights) {
  const auto name = record.at("name").get<std::string>();
  const auto type = record.at("dtype").get<std::string>();
  std::uint64_t elements = 1;
  for (const nlohmann::json& size : record.at("shape")) elements *= size.get<std::uint64_t>();
  weights.bytes += record.at("nbytes").get<std::uint64_t>();
  if (name.ends_with(".q_scale")) return;
  if (bits > 0 && type == "uint32") {
    weights.count_by_type[fmt::format("INT{}", bits)] += elements * (32 / bits);
  } else {
    weights.count_by_type[type.starts_with("float") ? "F" + type.substr(5)
                                                    : absl::AsciiStrToUpper(type)] += elements;
  }
}

class Mlc final : public ModelFormat {
 public:
  Mlc()
      : ModelFormat(
            {.id = "mlc", .title = "MLC", .example = kMlcConfig, .folder_marker = kMlcConfig}) {}

  [[nodiscard]] bool Recognises(std::string_view path) const override {
    return MainFile(std::string(path)) == kMlcConfig;
  }

  [[nodiscard]] std::vector<std::string> OtherFiles(const std::string& /*main_file*/,
                                                    const ModelFolder& folder) const override {
    std::vector<std::string> paths = {kMlcIndex};
    UseJson(kMlcIndex, folder.read(kMlcIndex), [&](const nlohmann::json& index) {
      for (const nlohmann::json& shard : index.at("records")) {
        paths.push_back(shard.at("dataPath").get<std::string>());
      }
    });
    paths.emplace_back(folder.has("tokenizer.json") || !folder.has("tokenizer.model")
                           ? "tokenizer.json"
                           : "tokenizer.model");
    AddOptionalFiles({"tokenizer_config.json", "chat_template.jinja"}, folder, paths);
    return paths;
  }

  std::optional<ChatFormat> Inspect(const ReadModelBytes& read, v1::Model& model) const override {
    return NotingDamage(model, [&] {
      const auto use = [&](const char* name, const auto& visit) {
        UseJson(name, ReadWhole(read, model, name).value_or(""), visit);
      };
      std::string tag;
      use(kMlcConfig,
          [&](const nlohmann::json& config) { tag = config.value("quantization", ""); });
      // As in q4f16_1.
      std::uint64_t bits = 0;
      RE2::PartialMatch(tag, R"(^q(\d)f)", &bits);
      WeightTally weights;
      use(kMlcIndex, [&](const nlohmann::json& index) {
        for (const nlohmann::json& shard : index.at("records")) {
          for (const nlohmann::json& record : shard.at("records")) AddRecord(record, bits, weights);
        }
      });
      if (weights.count() == 0) throw DamagedModel(fmt::format("{} lists no weights", kMlcIndex));
      v1::ModelFacts& facts = *model.mutable_facts() = weights.Facts();
      facts.set_format("mlc");
      facts.set_quant(weights.commonest());
      facts.set_quant_tag(tag);
      return ReadChatFiles(read, model);
    });
  }
};

}  // namespace

const ModelFormat& MlcFormat() {
  static const Mlc kFormat;
  return kFormat;
}

}  // namespace paddock
