// Rows that no longer read back as they were written.
#include "coordinator/store/backup/verify.h"
#include "coordinator/store/table_store.h"
#include "tests/coordinator/importing.h"
#include "tests/coordinator/played_lab.h"

namespace paddock {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class DamageTest : public PlayedLab {
 protected:
  // Gives the first attempt.
  std::string Play(const v1::Campaign& campaign) {
    const Link link = Connect("agent");
    Submit(campaign);
    RunAll(link);
    database_->Script("DROP TRIGGER reports_never_change");
    return link->jobs.front().attempt_id();
  }

  std::vector<std::string> Verified() {
    const std::filesystem::path snapshot = folder_.path() / backup::kSnapshotFile;
    std::filesystem::remove(snapshot);
    database_->Execute("VACUUM INTO ?", snapshot.string());
    return backup::FindDamagedRows(folder_.path(), {.on_step = [] {}});
  }
};

TEST_F(DamageTest, AReportIsNamedAndTheRestAreRead) {
  const std::string attempt = Play(SampleCampaign(2, "rounds = 6"));
  const int counted = Tally().at("counted");
  EXPECT_THAT(Verified(), IsEmpty());
  v1::Report faster = ReportAt(900);
  faster.set_attempt_id(attempt);
  const std::string sound = Read().Attempt(attempt).report().SerializeAsString();
  const auto put = [&](const std::string& bytes, const char* checksum) {
    return [this, attempt, bytes, checksum] {
      database_->Execute(
          "UPDATE reports SET report = ?, checksum = nullif(?, '') WHERE attempt_id = ?",
          Blob{bytes}, checksum, attempt);
    };
  };
  // The second to fourth are as a lab before schema 4 would hold them.
  for (const std::function<void()>& damage : std::vector<std::function<void()>>{
           put(faster.SerializeAsString(), "0123456789abcdef"),
           put(sound.substr(0, sound.size() - 1), ""), put(std::string(99, '\xff'), ""),
           put("", ""),
           [&] { database_->Execute("DELETE FROM reports WHERE attempt_id = ?", attempt); }}) {
    damage();
    EXPECT_THAT(Tally(), ElementsAre(std::pair("counted", counted - 4),
                                     testing::Pair(HasSubstr("report_damaged"), 1)));
    EXPECT_THAT(Read().Failures("1").at(0).DebugString(), HasSubstr(attempt));
    EXPECT_THAT(Verified(), ElementsAre("the report of attempt " + attempt));
    const std::string baseline = Read().Results("1").front().arm();
    for (const v1::Comparison& row : Read().Comparisons("1", baseline)) {
      EXPECT_NE(row.outcome(), "regression") << row.DebugString();
    }
  }
}

TEST_F(DamageTest, ACampaignWhoseReportIsDamagedMeanwhileRunsToItsEnd) {
  const Link link = Connect("agent");
  Submit(SampleCampaign(2, "rounds = 1", "webgpu"));
  database_->Script("DROP TRIGGER reports_never_change");
  for (std::string attempt; !(attempt = AskForJob(link)).empty();) {
    Report("agent", attempt);
    database_->Execute("UPDATE reports SET report = x'ff'");
  }
  EXPECT_EQ(Summary().state(), "finished");
}

TEST_F(DamageTest, AnImportedRecordIsNamedAndItsFileMendsIt) {
  const std::string start =
      R"({"campaign": "c", "device": "d", "device_class": "k", "arm": "a", "workload": "w", )"
      R"("status": "ok", "regime": "warm", "run": 2, )";
  const auto file = RecordsIn("f", start + R"("round": 1, "decode_tok_s": 11})" + start +
                                       R"("round": 2, "decode_tok_s": 22})");
  ImportRecords(*database_, file);
  for (const char* damage :
       {"UPDATE imported_records SET json = replace(json, ':11', ':91')",
        "UPDATE imported_records SET json = '{', checksum = NULL WHERE json LIKE '%:11%'"}) {
    database_->Execute(damage);
    EXPECT_THAT(Tally(), ElementsAre(std::pair("counted", 1),
                                     testing::Pair(HasSubstr("report_damaged"), 1)));
    EXPECT_THAT(Verified(), ElementsAre(HasSubstr("the imported record of attempt")));
    EXPECT_EQ(ImportRecords(*database_, file).campaigns(0).added(), 1);
    EXPECT_THAT(Tally(), ElementsAre(std::pair("counted", 2)));
    EXPECT_THAT(Verified(), IsEmpty());
  }
}

TEST_F(DamageTest, ACachedTableIsPassedOver) {
  Play(campaign_);
  const store::TableKey key = {.campaign = 1};
  const SharedRows<v1::ResultRow> rows = DerivedCampaign(1).Results({*database_});
  store::SaveTable(*database_, key, store::PackTable(rows));
  EXPECT_EQ(store::PackTable(store::LoadTable(*database_, key).value()).bytes,
            store::PackTable(rows).bytes);
  database_->Execute("UPDATE cached_tables SET packed_rows = substr(packed_rows, 2)");
  EXPECT_EQ(store::LoadTable(*database_, key), std::nullopt);
}

}  // namespace
}  // namespace paddock
