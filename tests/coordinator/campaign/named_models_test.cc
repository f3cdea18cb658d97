#include "coordinator/campaign/spec/named_models.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "coordinator/campaign/spec/quality_plan.h"

namespace paddock {
namespace {

TEST(NamedModels, EachMistakeIsNamed) {
  for (const auto& [tables, words] : std::vector<std::pair<std::string, std::string>>{
           {"model = 'a.gguf'", "belongs under a [matrix] heading"},
           {"model = [{ gguf = 'a.gguf' }]", "has no `name`"},
           {"model = [{ name = 'a' }]", "add any of gguf, onnx, mlc"},
           {"model = [{ name = 'a', onxx = 'a.onnx' }]", "did you mean `onnx`?"},
           {"model = [{ name = 'a', onnx = 'a.gguf' }]", "such as onnx/model_q4.onnx"},
           {"model = [{ name = 'a', onnx = 'a.onnx', reference = 'b.onnx' }]", ".gguf"},
           {"model = [{ name = 'a.gguf', gguf = 'a.gguf' }]", "would pass for a file's"},
           {"model = [{ name = 'a', gguf = 'hf:o/r:*' }]", "names one model here"},
           {"model = [{ name = 'a', gguf = 'a' }, { name = 'a', gguf = 'b' }]", "two models"}}) {
    const std::string file = tables + "\n[matrix]";
    EXPECT_THAT([&] { ParseCampaign("c.toml", file); },
                testing::ThrowsMessage<Error>(testing::HasSubstr(words)));
  }
}

TEST(NamedModels, ARepositoryOfSeveralFormatsIsSweptForOne) {
  const Repositories hub = {.list = [](const v1::HubFile&) {
    return std::vector<std::string>{"m-Q4.gguf", "onnx/model_q4.onnx", "onnx/vision_encoder.onnx"};
  }};
  const auto path = [&](const std::string& file) {
    const v1::Campaign campaign = ParseCampaign("c.toml", file, hub).campaign;
    EXPECT_EQ(campaign.models_size(), 1);
    return campaign.models(0).hub().path();
  };
  EXPECT_EQ(path("matrix.model = 'hf:o/r:*'"), "m-Q4.gguf");
  EXPECT_EQ(path("model = [{ name = 'a', onnx = 'hf:o/r:q4' }]\n[matrix]"), "onnx/model_q4.onnx");
}

TEST(NamedModels, EachKeepsItsReferenceWhenUnusedFormatsAreDropped) {
  ParsedCampaign parsed = ParseCampaign("c.toml", R"(
    model = [{ name = 'a', gguf = 'a.gguf', onnx = 'a.onnx', reference = 'x.gguf' },
             { name = 'b', gguf = 'b.gguf', onnx = 'b.onnx', reference = 'y.gguf' },
             { name = 'c', onnx = 'c.onnx', reference = 'x.gguf' }]
    [matrix])");
  PairWithFormats([](const auto&, const auto& format) { return format.names().id == "onnx"; },
                  parsed);
  std::string references;
  for (const v1::Arm& arm : parsed.campaign.arms()) {
    references += QualityReferenceOf(parsed.campaign, arm)->reference() + " ";
  }
  EXPECT_EQ(references, "x.gguf y.gguf x.gguf ");
  EXPECT_EQ(parsed.campaign.models_size(), 5);
}

TEST(NamedModels, AllFormatsOfOneNameGetOnePrompt) {
  v1::Campaign campaign;
  for (const char* name : {"a", "a", "b", "", ""}) {
    v1::Model& model = *campaign.add_models();
    model.set_name(name);
    SharePrompts(campaign, model);
    (*model.mutable_prompts())["chat"].add_pieces(std::to_string(campaign.models_size()));
  }
  std::string prompts;
  for (const v1::Model& model : campaign.models()) prompts += model.prompts().at("chat").pieces(0);
  EXPECT_EQ(prompts, "11345");
}

}  // namespace
}  // namespace paddock
