#include "coordinator/campaign/spec/formatted_prompt.h"
#include "coordinator/cli/commands/campaign_source.h"
#include "proto/base/files.h"
#include "tests/coordinator/samples.h"
#include "tests/support/scratch_folder.h"

namespace paddock {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kStart = "matrix.model = 'synthetic:tiny/Q8_0'\n[[workload]]\n";

v1::Campaign WithWorkload(const std::string& keys, const std::vector<std::string>& set = {}) {
  return ParseCampaign("c.toml", kStart + keys, {}, {}, {.forced = set}).campaign;
}

std::vector<std::string> Outline(const v1::Campaign& campaign) {
  std::vector<std::string> lines;
  for (const v1::Workload& one : campaign.workloads()) {
    lines.push_back(fmt::format("{}: {} {}", one.name(), one.prompt_tokens(), one.depth()));
  }
  return lines;
}

std::string Mistake(const std::string& keys, const std::vector<std::string>& set = {}) {
  return ErrorOf([&] { WithWorkload(keys, set); }).what();
}

TEST(Workloads, ListsAreCrossedAndNameWhatVaries) {
  EXPECT_THAT(Outline(WithWorkload("prompt_tokens = [8, 16]\ndepth = [0, 64]")),
              ElementsAre("pp8: 8 0", "pp16: 16 0", "pp8 @d64: 8 64", "pp16 @d64: 16 64"));
  EXPECT_THAT(Outline(WithWorkload("name = 'long'\nprompt_tokens = [8, 16]\ndepth = 64")),
              ElementsAre("long pp8: 8 64", "long pp16: 16 64"));
  EXPECT_THAT(Outline(WithWorkload("prompt = 'Hi'", {"depth=0,32"})),
              ElementsAre("chat: 0 0", "chat @d32: 0 32"));
  EXPECT_THAT(Outline(WithWorkload("system = 'Be brief.'\nprompt = 'Hi'", {"prompt_tokens=8"})),
              ElementsAre("pp8: 8 0"));
}

TEST(Workloads, ASystemKeyIsAFirstMessage) {
  const auto identity = [](const char* keys) {
    return ChatIdentity(WithWorkload(keys).workloads(0));
  };
  EXPECT_EQ(identity("system = 'A'\nprompt = 'B'"),
            identity("messages = [{ role = 'System', content = 'A' }, "
                     "{ role = 'user', content = 'B' }]"));
  EXPECT_NE(identity("system = 'A'\nprompt = 'B'"), identity("prompt = 'B'"));
  // What stored campaigns were pinned and hashed by.
  EXPECT_EQ(identity("messages = [{ role = 'user', content = 'B' }]"), "B");
}

TEST(Workloads, MistakesAreNamed) {
  EXPECT_THAT(Mistake("prompt_tokens = [8, 8]"),
              HasSubstr("c.toml:3: `prompt_tokens` lists 8 twice"));
  EXPECT_THAT(Mistake("prompt = 'Hi'", {"depth=4,096"}), HasSubstr("write 4096"));
  EXPECT_THAT(Mistake("prompt = 'Hi'\nprompt_file = 'a'"),
              HasSubstr("stands in place of `prompt`"));
  EXPECT_THAT(Mistake("system = 'A'\nprompt_tokens = 8"), HasSubstr("`system` is for a chat"));
  EXPECT_THAT(Mistake("messages = [{ role = 'assistant', content = 'A' }]"),
              HasSubstr("must end with"));
  EXPECT_THAT(Mistake("messages = [{ role = 'user' }]"), HasSubstr("a `role` and a `content`"));
  EXPECT_THAT(Mistake("system = 'A'\nmessages = [{ role = 'system', content = 'B' }]"),
              HasSubstr("only in the first message"));
  const char* eleven = "[2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]";
  EXPECT_THAT(Mistake(fmt::format("prompt_tokens = {0}\ndepth = {0}", eleven)),
              HasSubstr("more than 100 times"));
}

class PromptFileTest : public testing::Test {
 protected:
  // As the coordinator reads what the command sends.
  v1::CampaignFile Sent() {
    WriteFileDurably(folder_.path() / "c.toml", kStart + "prompt_file = 'story.txt'"s);
    return ReadCampaignSource(ReadCampaignFile(folder_.path() / "c.toml")).file;
  }
  std::string PromptFrom(const std::string& bytes) {
    WriteFileDurably(folder_.path() / "story.txt", bytes);
    return ParseCampaign(Sent()).campaign.workloads(0).prompt();
  }

  ScratchFolder folder_;
};

TEST_F(PromptFileTest, GivesOnePromptHoweverItWasSaved) {
  for (const std::string& saved : {"A\né"s, "A\né\n"s, "A\r\né\r\n\r\n"s,
                                   "\xef\xbb\xbf"
                                   "A\né"s,
                                   "\xff\xfe"
                                   "A\0\r\0\n\0\xe9\0"s}) {
    EXPECT_EQ(PromptFrom(saved), "A\né");
  }
}

TEST_F(PromptFileTest, ThatCannotBeUsedIsRefusedAtItsLine) {
  EXPECT_THAT(ErrorOf([&] { Sent(); }).what(), HasSubstr("c.toml:3: `prompt_file`: "));
  EXPECT_THAT(ErrorOf([&] { PromptFrom("caf\xe9"); }).what(), HasSubstr("not UTF-8"));
  EXPECT_THAT(ErrorOf([&] { PromptFrom(" \n"); }).what(), HasSubstr("is empty"));
  EXPECT_THAT(ErrorOf([&] { PromptFrom(std::string(2 << 20, 'x')); }).what(), HasSubstr("1 MiB"));
}

TEST_F(PromptFileTest, IsNeverOpenedByTheCoordinator) {
  PromptFrom("Hi");
  v1::CampaignFile file = Sent();
  file.clear_prompt_files();
  EXPECT_THAT(ErrorOf([&] { ParseCampaign(file); }).what(), HasSubstr("in prompt_files"));
}

}  // namespace
}  // namespace paddock
