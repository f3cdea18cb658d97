// On files that are made up here. The end-to-end tests have real ones.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <random>
#include <variant>

#include "coordinator/models/chat/chat_renderer.h"
#include "coordinator/models/formats/formats.h"

namespace paddock {
namespace {

using testing::HasSubstr;

std::string Little(std::uint64_t number, int bytes) {
  std::string text;
  for (int byte = 0; byte < bytes; ++byte) text += static_cast<char>(number >> (8 * byte));
  return text;
}

// A part of a FlatBuffer, with all that it points to. Offsets lead to its `entry`.
struct Part {
  std::string bytes;
  std::size_t entry = 0;

  void PointTo(std::size_t pointer, const Part& other) {
    bytes.replace(pointer, 4, Little(bytes.size() + other.entry - pointer, 4));
    bytes += other.bytes;
  }
};

// Each field gets eight bytes.
Part FlatOf(const std::map<int, std::variant<std::uint64_t, Part>>& fields) {
  const std::size_t count = fields.empty() ? 0 : fields.rbegin()->first + 1;
  Part table = {.bytes = Little(4 + (2 * count), 2) + Little(4 + (8 * count), 2)};
  for (int field = 0; std::cmp_less(field, count); ++field) {
    table.bytes += Little(fields.contains(field) ? 4 + (8 * field) : 0, 2);
  }
  table.entry = table.bytes.size();
  table.bytes += Little(table.entry, 4) + std::string(8 * count, '\0');
  for (const auto& [field, value] : fields) {
    const std::size_t place = table.entry + 4 + (std::size_t{8} * field);
    if (const auto* number = std::get_if<std::uint64_t>(&value)) {
      table.bytes.replace(place, 8, Little(*number, 8));
    } else {
      table.PointTo(place, std::get<Part>(value));
    }
  }
  return table;
}

Part TextOf(const std::string& text) { return {.bytes = Little(text.size(), 4) + text}; }

Part Numbers(const std::vector<std::uint32_t>& numbers) {
  Part vector = {.bytes = Little(numbers.size(), 4)};
  for (const std::uint32_t number : numbers) vector.bytes += Little(number, 4);
  return vector;
}

Part Tables(const std::vector<Part>& tables) {
  Part vector = Numbers(std::vector<std::uint32_t>(tables.size()));
  for (std::size_t at = 0; at < tables.size(); ++at) vector.PointTo(4 + (4 * at), tables[at]);
  return vector;
}

std::string Rooted(const Part& root) {
  Part buffer = {.bytes = "....TFL3"};
  buffer.PointTo(0, root);
  return buffer.bytes;
}

// 512 weights in blocks of 32, and an embedding of 1,024 bytes with 16 scales. Both of its
// subgraphs have them.
std::string SampleTflite(std::uint64_t weight_type = 17) {
  const Part blocks = FlatOf({{4, 2U}, {5, FlatOf({{0, 1U}, {1, 0xFFFFFFFFU}})}});
  const Part channels = FlatOf({{2, Numbers(std::vector<std::uint32_t>(16))}});
  const Part tensors = Tables({
      FlatOf({{0, Numbers({8, 64})}, {1, weight_type}, {2, 1U}, {4, blocks}}),
      FlatOf({{0, Numbers({8, 2})}, {1, 1U}, {2, 2U}}),
      FlatOf({{0, Numbers({16, 64})}, {1, 9U}, {2, 3U}, {4, channels}}),
      FlatOf({{0, Numbers({4})}, {1, 2U}, {2, 4U}}),
      FlatOf({{0, Numbers({1, 1, 8, 96})}, {3, TextOf("prefill_8_mask")}}),
  });
  const Part lookup = FlatOf({{1, Numbers({3, 2})}});
  const Part subgraph = FlatOf({{0, tensors}, {1, Numbers({4})}, {3, Tables({lookup})}});
  const auto data = [](std::size_t size) { return FlatOf({{0, TextOf(std::string(size, 'w'))}}); };
  return Rooted(FlatOf({{1, Tables({FlatOf({{0, 7U}})})},
                        {2, Tables({subgraph, subgraph})},
                        {4, Tables({FlatOf({}), data(256), data(32), data(1024), data(16)})}}));
}

// A protobuf field of under 128 bytes.
std::string Short(int field, const std::string& content) {
  return Little((field << 3) | 2, 1) + Little(content.size(), 1) + content;
}

struct SampleFile {
  std::string metadata = Short(1, Short(2, "<s>")) + Short(7, "{{ bos_token }}T");
  std::string model_type = "TF_LITE_PREFILL_DECODE";
  std::string tflite = SampleTflite();
  std::uint64_t version = 1;

  [[nodiscard]] std::string Content() const {
    constexpr std::uint64_t kFirst = 400;
    const std::uint64_t second = kFirst + metadata.size();
    const Part type =
        FlatOf({{0, TextOf("model_type")}, {1, 9U}, {2, FlatOf({{0, TextOf(model_type)}})}});
    const Part sections =
        Tables({FlatOf({{1, kFirst}, {2, second}, {3, 5U}}),
                FlatOf({{0, Tables({type})}, {1, second}, {2, second + tflite.size()}, {3, 3U}})});
    std::string header = "LITERTLM" + Little(version, 4) + std::string(20, '\0') +
                         Rooted(FlatOf({{1, FlatOf({{0, sections}})}}));
    header.resize(kFirst);
    return header + metadata + tflite;
  }
};

class LitertlmTest : public testing::Test {
 protected:
  v1::Model Inspect(const std::string& content) {
    v1::Model model;
    model.add_files()->set_name("m.litertlm");
    model.mutable_files(0)->set_size_bytes(content.size());
    const auto read = [&](int /*file*/, std::uint64_t offset, std::size_t length) {
      EXPECT_LE(offset + length, content.size());
      return content.substr(offset, length);
    };
    chat_ = FormatOf(model).Inspect(read, model);
    return model;
  }

  std::optional<ChatFormat> chat_;
};

TEST_F(LitertlmTest, CountsSharedWeightsOnceAndTheirScalesAsRoom) {
  const v1::ModelFacts facts = Inspect(SampleFile().Content()).facts();
  EXPECT_EQ(facts.format(), "litertlm");
  EXPECT_EQ(facts.quant(), "INT4");
  EXPECT_EQ(facts.parameters(), 1536);
  EXPECT_EQ(facts.tensor_types(), "INT8 67%, INT4 33%");
  EXPECT_DOUBLE_EQ(facts.bits_per_weight(), 8.0 * (256 + 32 + 1024 + 64) / 1536);
  EXPECT_EQ(facts.trained_context_tokens(), 96);
}

TEST_F(LitertlmTest, GivesItsTemplateOrMakesOneOfItsAffixes) {
  v1::Workload workload;
  workload.set_prompt("Hi");
  Inspect(SampleFile().Content());
  EXPECT_EQ(chat_.value_or(ChatFormat()).source, "{{ bos_token }}T");
  EXPECT_EQ(chat_.value_or(ChatFormat()).bos_token, "<s>");

  const std::string user = Short(1, Short(1, "<\"user\">\n") + Short(2, "}}\\"));
  Inspect(SampleFile{.metadata = Short(3, user + Short(2, Short(1, "<bot>")))}.Content());
  EXPECT_EQ(RenderChats(chat_.value_or(ChatFormat()), {workload}).at(0), "<\"user\">\nHi}}\\<bot>");
}

TEST_F(LitertlmTest, GuessesNoFactsOfWhatItCannotRead) {
  for (const SampleFile& file :
       {SampleFile{.model_type = "tf_lite_artisan_text_decoder"},
        SampleFile{.tflite = SampleTflite(99)}, SampleFile{.version = 2}}) {
    const v1::Model model = Inspect(file.Content());
    EXPECT_FALSE(model.has_facts());
    EXPECT_FALSE(model.has_problem());
  }
}

TEST_F(LitertlmTest, SaysWhatIsWrong) {
  const auto problem = [&](const SampleFile& file) { return Inspect(file.Content()).problem(); };
  EXPECT_EQ(Inspect("<!doctype html>").problem().detail(), "m.litertlm is no LiteRT-LM file");
  EXPECT_THAT(problem({.metadata = "\xFF"}).detail(), HasSubstr("garbled metadata"));
  EXPECT_EQ(problem({.tflite = std::string(64, '\0')}).detail(), "m.litertlm is garbled");
  EXPECT_THAT(problem({.tflite = Rooted(FlatOf({}))}).detail(), HasSubstr("holds no weights"));
  EXPECT_EQ(problem({.model_type = "tf_lite_vision_encoder"}).ending(),
            v1::ENDING_MODEL_UNSUPPORTED);
}

TEST_F(LitertlmTest, NoCutPassesAndNoDamageCrashes) {
  const std::string whole = SampleFile().Content();
  for (std::size_t size = 0; size < whole.size(); ++size) {
    ASSERT_THAT(Inspect(whole.substr(0, size)).problem().detail(), HasSubstr("is cut short"));
  }
  std::seed_seq seed = {1};
  std::mt19937 chance(seed);
  int refused = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    std::string damaged = whole;
    for (int byte = 0; byte < 3; ++byte) {
      damaged[chance() % damaged.size()] = static_cast<char>(chance());
    }
    const v1::Model model = Inspect(damaged);
    EXPECT_FALSE(model.has_facts() && model.has_problem());
    refused += model.has_problem() ? 1 : 0;
  }
  EXPECT_GT(refused, 0);
}

}  // namespace
}  // namespace paddock
