#include "proto/base/table_fitting.h"

#include <absl/strings/str_split.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <string>

#include "proto/base/text_table.h"

namespace paddock {
namespace {

TextTable WideTable() {
  TextTable table({"arm", "model", ">decode tok/s", ">spread", "notes"});
  table.Add({"hf:owner/SmolLM2-135M-Instruct-GGUF:Q4_0/webgpu", "Q4_0 4.5 bpw gguf 77 MB",
             "12345.6", "5.5%", "agreement 96.1% (near_ties), needed overrides: f16, high_spread"});
  table.Add({"潮汐を説明して潮汐を説明して潮汐を説明して", "-", "7.25", "-", ""});
  return table;
}

std::string Characters(std::string text) {
  std::erase_if(text, [](char one) { return one == ' ' || one == '\n'; });
  std::ranges::sort(text);
  return text;
}

TEST(TableFitting, NoLineIsTooWideNoNumberBreaksAndNothingIsLost) {
  const std::string whole = WideTable().Render(Format::kTable, 0);
  for (std::size_t columns = 20; columns < 170; ++columns) {
    const std::string text = WideTable().Render(Format::kTable, columns);
    for (const auto line : absl::StrSplit(text, '\n')) {
      EXPECT_LE(DisplayWidth(std::string(line)), columns) << text;
    }
    for (const char* figure : {"12345.6", "5.5%", "96.1%", "77 MB", "7.25", "tok/s"}) {
      EXPECT_THAT(text, testing::HasSubstr(figure)) << text;
    }
    // A dash is left out beneath a row.
    std::string wanted = Characters(whole);
    std::erase(wanted, '-');
    EXPECT_TRUE(std::ranges::includes(Characters(text), wanted)) << text;
  }
}

TEST(TableFitting, LeavesAloneWhatFitsAndMarkdown) {
  EXPECT_EQ(WideTable().Render(Format::kTable, 500), WideTable().Render(Format::kTable, 0));
  EXPECT_EQ(WideTable().Render(Format::kMarkdown, 40), WideTable().Render(Format::kMarkdown, 0));
}

TEST(TableFitting, ProseGoesOnInIndentedLines) {
  EXPECT_EQ(Wrapped("short\n- the device rested less than 100 s before\n", 24),
            "short\n- the device rested less\n    than 100 s before\n");
}

}  // namespace
}  // namespace paddock
