// Models as Transformers.js takes them: a graph, as a rule in onnx/, beside a configuration and a
// tokenizer.
#include "coordinator/models/formats/onnx.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "coordinator/models/formats/json_files.h"
#include "coordinator/models/formats/onnx_facts.h"
#include "proto/base/text.h"

namespace paddock {
namespace {

constexpr const char* kNoDecoder = "is no language model from token ids to logits";

void RequireExternalData(const OnnxGraph& graph, const v1::Model& model) {
  const std::string& name = model.files(0).name();
  for (const OnnxTensor& tensor : graph.tensors) {
    if (tensor.location.empty()) continue;
    const std::string path = name.substr(0, name.rfind('/') + 1) + tensor.location;
    const auto file = std::ranges::find(model.files(), path, &v1::Artifact::name);
    if (file == model.files().end()) {
      throw DamagedModel(fmt::format(
          "{0} has weights in {1}, which is missing or is not named {0}_data or {0}.data", name,
          Printable(ValidUtf8(path.substr(0, 200)))));
    }
    if (tensor.offset > file->size_bytes() || tensor.length > file->size_bytes() - tensor.offset) {
      throw DamagedModel(path + " is cut short");
    }
  }
}

class Onnx final : public ModelFormat {
 public:
  Onnx() : ModelFormat({.id = "onnx", .title = "ONNX", .example = "onnx/model_q4.onnx"}) {}

  [[nodiscard]] bool Recognises(std::string_view path) const override {
    return path.ends_with(".onnx");
  }

  [[nodiscard]] std::string MainFile(const std::string& path) const override {
    const bool in_folder = std::filesystem::path(path).parent_path().filename() == "onnx";
    return (in_folder ? "onnx/" : "") + ModelFormat::MainFile(path);
  }

  [[nodiscard]] std::vector<std::string> OtherFiles(const std::string& main_file,
                                                    const ModelFolder& folder) const override {
    std::vector<std::string> paths = {"config.json", "tokenizer.json", "tokenizer_config.json"};
    AddOptionalFiles({"generation_config.json", "chat_template.jinja", main_file + ".data"}, folder,
                     paths);
    std::string data = main_file + "_data";
    for (int part = 1; folder.has(data); ++part) {
      paths.push_back(std::exchange(data, fmt::format("{}_data_{}", main_file, part)));
    }
    return paths;
  }

  // Transformers.js's dtypes.
  [[nodiscard]] NameHints HintsIn(const std::string& path) const override {
    static const RE2 kName(R"((?:decoder_model_merged|model)(?:_(\w+))?\.onnx)");
    std::string suffix;
    if (!RE2::FullMatch(ModelFormat::MainFile(path), kName, &suffix)) return {.fault = kNoDecoder};
    if (suffix == "quantized") suffix = "q8";
    return {.quant = suffix.empty() ? "FP32" : absl::AsciiStrToUpper(suffix)};
  }

  std::optional<ChatFormat> Inspect(const ReadModelBytes& read, v1::Model& model) const override {
    return NotingDamage(model, [&] {
      const v1::Artifact& file = model.files(0);
      const auto graph = ReadOnnxGraph(std::bind_front(read, 0), file.size_bytes());
      if (!graph) throw DamagedModel(file.name() + " is cut short, or is no ONNX file");
      RequireExternalData(*graph, model);
      const std::optional<v1::ModelFacts> facts = OnnxFacts(*graph);
      if (facts && graph->inputs.contains("input_ids") && graph->outputs.contains("logits")) {
        *model.mutable_facts() = *facts;
        AddStatedFacts(read, model);
      } else {
        model.mutable_problem()->set_ending(v1::ENDING_MODEL_UNSUPPORTED);
        model.mutable_problem()->set_detail(fmt::format("{} {}", file.name(), kNoDecoder));
      }
      return ReadChatFiles(read, model);
    });
  }

 private:
  void AddStatedFacts(const ReadModelBytes& read, v1::Model& model) const {
    v1::ModelFacts& facts = *model.mutable_facts();
    const std::string tag = HintsIn(model.files(0).name()).quant;
    if (tag != "FP32" && tag != facts.quant()) facts.set_quant_tag(tag);
    const std::string name = "config.json";
    UseJson(name, ReadWhole(read, model, name).value_or(""), [&](const nlohmann::json& config) {
      const auto context = config.find("max_position_embeddings");
      if (context == config.end() || !context->is_number_unsigned()) return;
      facts.set_trained_context_tokens(context->get<std::uint32_t>());
    });
  }
};

}  // namespace

const ModelFormat& OnnxFormat() {
  static const Onnx kFormat;
  return kFormat;
}

}  // namespace paddock
