#include "coordinator/cli/views/listing.h"

#include <gmock/gmock.h>

#include "paddock/v1/results.pb.h"
#include "proto/base/output_format.h"
#include "proto/base/text_table.h"

namespace paddock {
namespace {

using testing::HasSubstr;

std::string Listed(const v1::RunRecord& record, Format format) {
  testing::internal::CaptureStdout();
  Listing listing(format, *v1::RunRecord::descriptor(), {"arm"});
  listing.Add(record, {record.arm()});
  listing.Finish();
  return testing::internal::GetCapturedStdout();
}

v1::RunRecord WithArm(const std::string& name) {
  v1::RunRecord record;
  record.set_arm(name);
  return record;
}

TEST(Listing, JsonIsFlatAndLeavesOutWhatIsUnknown) {
  v1::RunRecord record = WithArm("a");
  record.set_wall_time_ms(1.5);
  record.mutable_started_at()->set_seconds(0);
  record.mutable_subject()->set_model_bytes(5'000'000'000);
  record.mutable_subject()->set_build_type("jspi");
  EXPECT_EQ(Listed(record, Format::kJsonLines),
            R"({"arm":"a","started_at":"1970-01-01T00:00:00Z","buildType":"jspi",)"
            R"("model_bytes":5000000000,"wallTimeMs":1.5,"disagreement_margins":[],"flags":[],)"
            R"("sustained_decode_tok_s":[],"sustained_temperature_c":[],)"
            R"("sustained_memory_bytes":[]})"
            "\n");
}

TEST(Listing, TextStaysTextInASpreadsheet) {
  EXPECT_THAT(Listed(WithArm("=1+\"2\",3"), Format::kCsv), HasSubstr(R"(,"'=1+""2"",3",)"));
}

TEST(Listing, TextStaysTextInATerminal) {
  EXPECT_EQ(Listed(WithArm("a\x1b[2J\nb\u009b"), Format::kTable), "arm\na\\x1b[2J b\\x9b\n");
}

TEST(Listing, TextStaysTextInMarkdown) {
  EXPECT_THAT(Listed(WithArm("<b>|[x]"), Format::kMarkdown), HasSubstr(R"(| \<b\>\|\[x\] |)"));
}

TEST(Listing, AZeroByteDoesNotEndACell) {
  EXPECT_THAT(Listed(WithArm({'a', '\0', 'b'}), Format::kCsv), HasSubstr(R"("a\x00b")"));
}

TEST(Listing, TimesInCsvHaveOneFormat) {
  v1::RunRecord record;
  record.mutable_started_at()->set_seconds(1);
  EXPECT_THAT(Listed(record, Format::kCsv), HasSubstr("1970-01-01T00:00:01.000Z"));
  record.mutable_started_at()->set_nanos(500'000'000);
  EXPECT_THAT(Listed(record, Format::kCsv), HasSubstr("1970-01-01T00:00:01.500Z"));
}

TEST(Listing, AFormulaAfterSpacesStaysTextToo) {
  EXPECT_THAT(Listed(WithArm(" \n=1+2"), Format::kCsv), HasSubstr(",\"' \n=1+2\","));
  EXPECT_THAT(Listed(WithArm(" "), Format::kCsv), HasSubstr(",\" \","));
}

TEST(Listing, TextCannotTurnItsNeighboursRound) {
  const std::string override = "\xe2\x80\xae";  // NOLINT(misc-misleading-bidirectional)
  EXPECT_EQ(Listed(WithArm("é" + override), Format::kTable), "arm\né\\u202e\n");
  EXPECT_THAT(Listed(WithArm("é\u009b" + override), Format::kJsonLines),
              HasSubstr(R"("é\u009b\u202e")"));
}

TEST(Listing, MarkdownMentionsAndLinksNothing) {
  EXPECT_EQ(Escaped("@ada #12 https://a.example www.example", Format::kMarkdown),
            R"(\@&#8203;ada \#&#8203;12 https:&#8203;//a.example www&#8203;.example)");
  EXPECT_EQ(Escaped("1. a - b", Format::kMarkdown), R"(1\. a - b)");
  EXPECT_EQ(Escaped("---", Format::kMarkdown), R"(\---)");
  for (const char* plain : {"-", "12.5", "hf:a/b:Q8", "2026-03-01T12:00:00Z"}) {
    EXPECT_EQ(Escaped(plain, Format::kMarkdown), plain);
  }
}

TEST(TextTable, AlignsWideScripts) {
  TextTable table({"name", ">n"});
  table.Add({"潮汐表", "1"});
  table.Add({"é", "22"});
  EXPECT_EQ(table.Render(Format::kTable), "name     n\n潮汐表   1\né       22\n");
}

}  // namespace
}  // namespace paddock
