// ONNX and MLC, on files that are made up here. The end-to-end tests have a real ONNX model.
#include <gmock/gmock.h>
#include <google/protobuf/unknown_field_set.h>
#include <gtest/gtest.h>

#include <map>
#include <random>

#include "coordinator/models/formats/formats.h"
#include "coordinator/models/formats/model_tree.h"

namespace paddock {
namespace {

using testing::HasSubstr;

std::string Bytes(int field, const std::string& content) {
  google::protobuf::UnknownFieldSet fields;
  fields.AddLengthDelimited(field, content);
  std::string bytes;
  fields.SerializeToString(&bytes);
  return bytes;
}

std::string Varint(int field, std::uint64_t value) {
  google::protobuf::UnknownFieldSet fields;
  fields.AddVarint(field, value);
  std::string bytes;
  fields.SerializeToString(&bytes);
  return bytes;
}

std::string Initializer(const std::string& name, int type, int elements, const std::string& more) {
  return Bytes(5, Varint(1, 2) + Varint(1, elements / 2) + Varint(2, type) + Bytes(8, name) + more);
}

// 2,048 weights of 2 bits with their scales, and an embedding of 4,096 half floats.
std::string SampleGraph(const std::string& weights, const std::string& output = "logits") {
  const std::string product = Bytes(1, "x") + Bytes(1, "w") + Bytes(1, "s") +
                              Bytes(4, "MatMulNBits") + Bytes(5, Bytes(1, "bits") + Varint(3, 2));
  return Bytes(7, Bytes(1, Bytes(1, "e") + Bytes(4, "Gather")) + Bytes(1, product) +
                      Initializer("w", 2, 512, weights) + Initializer("s", 1, 64, "") +
                      Initializer("e", 10, 4096, "") + Initializer("shape", 7, 2, "") +
                      Bytes(11, Bytes(1, "input_ids")) + Bytes(12, Bytes(1, output)));
}

class OtherFormatsTest : public testing::Test {
 protected:
  v1::Model Inspect(const std::string& named) {
    const auto size = [&](const std::filesystem::path& path) -> std::optional<std::uint64_t> {
      return files_.contains(path) ? std::optional(files_.at(path).size()) : std::nullopt;
    };
    const auto whole = [&](const std::filesystem::path& path) { return files_.at(path); };
    v1::Model model;
    for (const std::string& path : ListModelFiles(named, {.size = size, .read = whole})) {
      v1::Artifact& file = *model.add_files();
      file.set_name(path);
      file.set_size_bytes(files_.at(path).size());
    }
    const auto read = [&](int file, std::uint64_t offset, std::size_t length) {
      bytes_read_ += length;
      return files_.at(model.files(file).name()).substr(offset, length);
    };
    chat_ = FormatOf(model).Inspect(read, model).value_or(ChatFormat());
    return model;
  }

  std::string ProblemOf(const std::string& graph) {
    files_["onnx/model_q2.onnx"] = graph;
    return Inspect("onnx/model_q2.onnx").problem().detail();
  }

  std::map<std::string, std::string> files_ = {
      {"config.json", R"({"max_position_embeddings": 77})"},
      {"tokenizer.json", "{}"},
      {"tokenizer_config.json", R"({"bos_token": {"content": "<s>"}, "eos_token": null,
          "chat_template": [{"name": "tools", "template": "T"}, {"name": "default", "template": "D"}]})"}};
  ChatFormat chat_;
  std::size_t bytes_read_ = 0;
};

TEST_F(OtherFormatsTest, AnOnnxModelsFactsComeFromItsGraphWithoutItsWeights) {
  files_["onnx/model_q2.onnx"] = SampleGraph(Bytes(9, std::string(5'000'000, 'w')));
  const v1::ModelFacts facts = Inspect("onnx/model_q2.onnx").facts();
  EXPECT_EQ(facts.quant(), "INT2");
  EXPECT_EQ(facts.quant_tag(), "Q2");
  EXPECT_EQ(facts.tensor_types(), "F16 67%, INT2 33%");
  EXPECT_DOUBLE_EQ(facts.bits_per_weight(), ((2048 * 3) + (4096 * 16)) / 6144.0);
  EXPECT_EQ(facts.trained_context_tokens(), 77);
  EXPECT_LT(bytes_read_, 1'000'000);
  EXPECT_EQ(chat_.source + chat_.bos_token + chat_.eos_token, "D<s>");

  files_["chat_template.jinja"] = "J";
  Inspect("onnx/model_q2.onnx");
  EXPECT_EQ(chat_.source, "J");
}

TEST_F(OtherFormatsTest, AnOnnxModelThatCantRunSaysWhy) {
  EXPECT_THAT(ProblemOf("version https://git-lfs.github.com/spec/v1\n"), HasSubstr("no ONNX file"));
  EXPECT_THAT(ProblemOf(SampleGraph("", "embeddings")), HasSubstr("is no language model"));
  const std::string apart =
      SampleGraph(Bytes(13, Bytes(1, "location") + Bytes(2, "model_q2.onnx_data")) +
                  Bytes(13, Bytes(1, "length") + Bytes(2, "3")));
  EXPECT_THAT(ProblemOf(apart), HasSubstr("weights in onnx/model_q2.onnx_data, which is missing"));
  files_["onnx/model_q2.onnx_data"] = "12";
  EXPECT_THAT(ProblemOf(apart), HasSubstr("onnx_data is cut short"));
  files_["onnx/model_q2.onnx_data"] = "123";
  EXPECT_EQ(ProblemOf(apart), "");
  files_["tokenizer_config.json"] = "{";
  EXPECT_THAT(ProblemOf(apart), HasSubstr("tokenizer_config.json is damaged"));
}

TEST_F(OtherFormatsTest, NoCutOfAGraphPassesAndNoDamageCrashes) {
  const std::string graph = SampleGraph(Bytes(9, "weights"));
  std::minstd_rand chance(graph.size());
  for (std::size_t at = 0; at < graph.size(); ++at) {
    EXPECT_THAT(ProblemOf(graph.substr(0, at)), HasSubstr("is cut short")) << at;
    std::string damaged = graph;
    damaged[at] = static_cast<char>(chance());
    EXPECT_NO_THROW(ProblemOf(damaged)) << at;
  }
}

TEST_F(OtherFormatsTest, AnMlcModelIsItsIndexsShards) {
  files_["mlc-chat-config.json"] = R"({"quantization": "q4f16_1"})";
  files_["params_shard_0.bin"] = "";
  files_["tensor-cache.json"] = R"({"records": [{"dataPath": "params_shard_0.bin", "records": [
      {"name": "a.q_weight", "dtype": "uint32", "shape": [8, 4], "nbytes": 128},
      {"name": "a.q_scale", "dtype": "float16", "shape": [8, 1], "nbytes": 16}]}]})";
  const v1::Model model = Inspect("mlc-chat-config.json");
  EXPECT_EQ(model.files(2).name(), "params_shard_0.bin");
  EXPECT_EQ(model.facts().quant(), "INT4");
  EXPECT_DOUBLE_EQ(model.facts().bits_per_weight(), 4.5);

  files_["tensor-cache.json"] = R"({"records": [{"dataPath": "../secret"}]})";
  EXPECT_THROW(Inspect("mlc-chat-config.json"), DamagedModel);
}

}  // namespace
}  // namespace paddock
