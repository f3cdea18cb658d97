// Encodings, CSV and large files.
#include <absl/strings/str_replace.h>

#include <boost/locale/encoding_utf.hpp>
#include <nlohmann/json.hpp>

#include "coordinator/cli/views/listing.h"
#include "proto/base/output_format.h"
#include "proto/base/user_file.h"
#include "tests/coordinator/property.h"
#include "tests/coordinator/record_reading.h"

namespace paddock {
namespace {

using testing::HasSubstr;

const std::string kHeader = "campaign,device,device_class,arm,workload,status,regime,decode_tok_s";
const std::string kCsv = kHeader + "\nc,d,k,a,w,ok,warm,10.25\n";
const std::string kLine =
    R"({"campaign": "c", "device": "d", "device_class": "k", "arm": "a", "workload": "w", )"
    R"("status": "ok", "regime": "warm", "decode_tok_s": 10.25})"
    "\n";
const std::string kBenchRecord = R"({"status": "done", "filename": "m.gguf", "nGpuLayers": 0,
  "metrics": {"decode_tok_s": 50}, "output": ")" +
                                 std::string(10'000, 'x') + "\"}";

std::string With(const std::string& text, const std::string& old, const std::string& other) {
  return absl::StrReplaceAll(text, {{old, other}});
}

std::string Times(std::size_t count, const std::string& text) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

std::string Utf16(const std::string& text, bool big_endian = false) {
  std::string bytes;
  for (const char16_t unit : boost::locale::conv::utf_to_utf<char16_t>("\uFEFF" + text)) {
    const auto [high, low] = std::pair(static_cast<char>(unit >> 8), static_cast<char>(unit));
    bytes += big_endian ? std::string{high, low} : std::string{low, high};
  }
  return bytes;
}

std::string Listed(const google::protobuf::Message& row, Format format) {
  testing::internal::CaptureStdout();
  Listing listing(format, *row.GetDescriptor());
  listing.Add(row);
  listing.Finish();
  return testing::internal::GetCapturedStdout();
}

TEST(UserFileTest, Utf16IsReadWhereverAPieceEnds) {
  for (const std::string start : {"", "é"}) {
    const std::string text = start + Times(40'000, "🐎");
    for (const std::string& bytes : {text, "\uFEFF" + text, Utf16(text), Utf16(text, true)}) {
      std::istringstream stream(bytes);
      EXPECT_TRUE(ReadUpTo("f", stream, text.size()) == text);
    }
  }
}

TEST(RecordFormatsTest, EveryFormatIsTakenAsPowerShellWritesIt) {
  for (const std::string& text : {kLine, "[" + kLine + "]", kCsv}) {
    EXPECT_EQ(Understood(Utf16(With(text, "\n", "\r\n"))), Understood(kLine));
    EXPECT_EQ(Understood(Utf16(text, true)), Understood(kLine));
    EXPECT_THAT(RefusalOf(Utf16(text) + "\n"), HasSubstr("can't read f: it starts as UTF-16"));
    EXPECT_THAT(RefusalOf(Utf16(text).substr(2)), HasSubstr("save the file as UTF-8"));
  }
  EXPECT_THAT(RefusalOf(Utf16(kLine + "\n" + With(kLine, "ok", "潮"))),
              HasSubstr("f:3: `status` can't be \"潮\""));
}

TEST(RecordFormatsTest, OurCsvGivesWhatOurJsonLinesDo) {
  static const std::vector<std::string> kPieces = {"'",
                                                   "=",
                                                   "-",
                                                   "@",
                                                   " ",
                                                   "\t",
                                                   "\n",
                                                   "\r",
                                                   "\"",
                                                   ",",
                                                   ";",
                                                   "\\",
                                                   "x00",
                                                   "x5c",
                                                   "x",
                                                   "潮",
                                                   std::string(1, '\0')};
  ExpectAlways([] {
    v1::RunRecord run = RecordsIn(kLine).at(0).run;
    for (std::string* text : {run.mutable_text(), run.mutable_console()}) {
      for (int count = Between(0, 8); count > 0; --count) *text += *rc::gen::elementOf(kPieces);
    }
    for (int count = Between(0, 2); count > 0; --count) {
      run.add_disagreement_margins(Between(-9, 9) / 7.0);
    }
    run.set_arm("=cmd|x");
    run.set_temperature_c(Between(-9, 9) / 3.0);
    run.set_counted(Between(0, 1) == 1);
    run.add_flags("stalled");
    run.mutable_started_at()->set_seconds(Between(0, 1'000'000));
    run.mutable_subject()->set_browser_version("150.10");
    run.mutable_subject()->set_model_bytes(5'000'000'000);
    const std::string csv = Listed(run, Format::kCsv);
    RC_ASSERT(Understood(csv) == Understood(Listed(run, Format::kJsonLines)));
    RC_ASSERT(RecordsIn(csv).at(0).run.text() == run.text());
  });
}

TEST(RecordFormatsTest, CsvIsTheSameAsSpreadsheetsSaveIt) {
  for (const std::string& saved :
       {"\uFEFF" + With(kCsv, "\n", "\r\n"), With(kCsv, "\n", "\r"), With(kCsv, ",", "\t"),
        With(kCsv, ",", ", "), "sep=;\n" + With(With(kCsv, ",", ";"), ".", ","),
        With(kCsv, "10.25", "\"10,25\""), With(kCsv, "10.25\n", "1.025E+01"),
        "Our runs,,,\n\n" + kCsv + ",,,,,,,\n \n", With(kCsv, "device_class", " Device Class"),
        "," + With(kCsv, "\nc", "\n0,c"), kHeader + ",round\nc,d,k,a,w,OK,warm,10.25,NA\n"}) {
    EXPECT_EQ(Understood(saved), Understood(kLine)) << saved;
  }
  EXPECT_EQ(Understood(kCsv + "\uFEFF" + kCsv), Understood(kLine + kLine));
  const std::string broken = kHeader + ",text\nc,d,k,a,w,ok,warm,1,\" a\nb\"\n";
  EXPECT_EQ(RecordsIn(With(broken, "\n", "\r\n")).at(0).run.text(), " a\nb");
}

TEST(RecordFormatsTest, CsvThatIsUnclearNamesItsLineAndCause) {
  const std::string row = "c,d,k,a,w,ok,warm,";
  const std::string broken = kHeader + ",text\n" + row + "1,\"a\nb\"\n";
  const std::vector<std::pair<std::string, const char*>> cases = {
      {With(kCsv, "10.25", "\"1,025\""), "f:2: `decode_tok_s` is 1,025, where the comma may"},
      {kCsv + row + "\"1,025\"\n", "f:3: `decode_tok_s` is 1,025, and in line 2"},
      {kCsv + row + "10,25\n", "f:3: the header has 8 cells, and this row 9"},
      {kCsv + "c,d,k", "f:3: the header has 8 cells, and this row 3"},
      {kCsv + row + "\"1", "f:3: a quote is not closed"},
      {kCsv + row + "1\"\n", "f:3: the row that starts here has a stray quote"},
      {broken + row + ",\n", "f:4: `decode_tok_s` is missing"},
      {With(kCsv, ",a,", ",\xE9,"), "f:2: this is not UTF-8"},
      {With(kCsv, ",a,", ",1.00E+03,"), "f:2: `arm` is 1.00E+03, which a spreadsheet"},
      {With(kCsv, "regime", "Arm"), "f:1: two columns are named `arm`"},
      {row + "1\n" + kCsv, "f:1: this is not a run record, nor a header"},
      {"loading\n" + kLine, "f:1: this is not a run record, nor a header of their fields: `lo"},
      {"PK\3\4", "f:1: this is a workbook"},
      {kHeader, "f:1: the file has no run records"}};
  for (const auto& [csv, message] : cases) {
    EXPECT_THAT(RefusalOf(csv), HasSubstr(message));
  }
}

TEST(RecordFormatsTest, ARowOfATableIsCalledThat) {
  v1::Comparison comparison;
  comparison.set_verdict("same");
  v1::FailureRow failure;
  failure.set_advice("use a smaller model");
  for (const Format format : {Format::kCsv, Format::kJson, Format::kJsonLines}) {
    EXPECT_THAT(RefusalOf(Listed(v1::ResultRow(), format)),
                HasSubstr("a row of `paddock results`"));
    EXPECT_THAT(RefusalOf(Listed(comparison, format)), HasSubstr("a row of `paddock compare`"));
    EXPECT_THAT(RefusalOf(Listed(failure, format)), HasSubstr("a row of `paddock failures`"));
  }
}

TEST(RecordFormatsTest, ARecordIsHandedOnBeforeTheRestOfItsFileIsRead) {
  const std::string text = std::string(10'000, 'x');
  const std::string line = With(kLine, "}", R"(, "text": ")" + text + "\"}");
  constexpr std::size_t kCount = 500;
  const std::vector<std::string> files = {
      Times(kCount, line), Utf16(Times(kCount, line)),
      "[" + Times(kCount - 1, line + ",") + line + "]",
      kHeader + ",text\n" + Times(kCount, "c,d,k,a,w,ok,warm,1," + text + "\n"),
      R"({"results": [)" + Times(kCount - 1, kBenchRecord + ",") + kBenchRecord +
          R"(], "machine": {"hostname": "d"}})"};
  for (const std::string& bytes : files) {
    std::istringstream content(bytes);
    std::size_t count = 0;
    ReadRecordFile("f", content, "", [&](const FileRecord& record) {
      EXPECT_EQ(record.starts_file, count++ == 0);
      EXPECT_EQ(record.run.device(), "d");
      if (record.starts_file) {
        EXPECT_THAT(std::streamoff{content.tellg()},
                    testing::AllOf(testing::Gt(0), testing::Lt(100'000)));
      }
    });
    EXPECT_EQ(count, kCount);
  }
}

TEST(RecordFormatsTest, OneRecordHasALimit) {
  const std::string large(std::size_t{5} << 20, 'x');
  const auto with = [](const std::string& field) { return With(kLine, "}", ", " + field + "}"); };
  const std::vector<std::string> files = {
      kLine + with(R"("text": ")" + large + '"'), kHeader + "\n" + large,
      kHeader + "\n\"" + Times(500, large.substr(0, 10'000) + "\n"),
      kLine + with(R"("results": [)" + Times(500, kBenchRecord + ",") + "1]")};
  for (const std::string& bytes : files) {
    EXPECT_THAT(RefusalOf(bytes), HasSubstr("f:2: the record that starts here is over 4 MiB"));
  }
  EXPECT_THAT(RefusalOf(with(R"("x": )" + std::string(100'000, '['))), HasSubstr("deeply nested"));
  const std::string own = with(R"("results": [1, {"a": [2]}, [3]], "z": [{"b": 4}])");
  EXPECT_EQ(nlohmann::json::parse(RecordsIn(own).at(0).json), nlohmann::json::parse(own));
}

}  // namespace
}  // namespace paddock
