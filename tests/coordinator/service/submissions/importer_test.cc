// An import beside the lab's thread.
#include "coordinator/service/submissions/importer.h"

#include <fmt/core.h>

#include "coordinator/service/queries/result_queries.h"
#include "coordinator/store/campaign_summary.h"
#include "tests/coordinator/played_lab.h"

namespace paddock {
namespace {

using testing::ElementsAre;

// Several times what is written in one transaction.
constexpr int kRecords = 1300;

std::string Rounds(int first, int count) {
  std::string text;
  for (int round = first; round < first + count; ++round) {
    text += fmt::format(
        R"({{"campaign": "c", "campaign_key": "key", "device": "d{}", "device_class": "k", )"
        R"("arm": "a", "workload": "w", "status": "ok", "regime": "warm", "decode_tok_s": {}, )"
        R"("run": 2, "round": {}}})"
        "\n",
        round % 7, round, round);
  }
  return text;
}

class ImporterTest : public testing::Test {
 protected:
  std::uint32_t Import(const std::string& text, const std::function<void()>& on_tick = [] {}) {
    std::vector<v1::ImportRunsRequest> parts(2);
    parts[1].set_data(text);
    parts[0].set_end(true);
    const auto read = [&](v1::ImportRunsRequest& part) {
      part = parts.back();
      parts.pop_back();
      return true;
    };
    return importer_.Import({}, read, {.on_tick = on_tick}).campaigns(0).added();
  }

  // It gives up once the lab holds more than `rows`.
  void ImportAndGiveUp(const std::string& text, int rows) {
    const auto give_up = [&] {
      if (Count("SELECT count(*) FROM imported_records") > rows) {
        throw Error(ErrorCode::kCancelled, "the caller has gone");
      }
    };
    EXPECT_EQ(ErrorOf([&] { Import(text, give_up); }).code(), ErrorCode::kCancelled);
  }

  std::int64_t Count(const char* sql) {
    Rows rows = reader_.Query(sql);
    rows.Next();
    return rows.Integer(0);
  }

  // What readers see of each campaign: its summary's count, and its records'.
  std::vector<std::pair<int, int>> Seen() {
    std::vector<std::pair<int, int>> seen;
    for (const auto& [id, name] : store::CampaignNames(reader_)) {
      seen.emplace_back(store::SummariseCampaign(reader_, id).imported_records(), 0);
      ResultQueries(Database::Snapshot(file_)).ForEachRecord(name, [&](const v1::RunRecord&) {
        ++seen.back().second;
      });
    }
    return seen;
  }

  // The same, at each step of an import at which the lab's rows have changed.
  std::map<std::int64_t, std::vector<std::pair<int, int>>> SeenDuring(const std::string& text) {
    std::map<std::int64_t, std::vector<std::pair<int, int>>> by_rows;
    Import(text, [&] {
      const std::int64_t rows = Count("SELECT count(*) FROM imported_records");
      if (!by_rows.contains(rows)) by_rows[rows] = Seen();
    });
    return by_rows;
  }

  ScratchFolder folder_;
  std::filesystem::path file_ = folder_.path() / "lab.sqlite";
  LabThread thread_{file_, {}, /*serves_all=*/true};
  Importer importer_{thread_, folder_.path()};
  Database reader_{file_};
};

TEST_F(ImporterTest, IsWrittenInSeveralTransactionsAndSeenOnlyAfterTheLast) {
  const auto first = SeenDuring(Rounds(1, kRecords));
  EXPECT_EQ(first.size(), 3);
  for (const auto& [rows, seen] : first) EXPECT_THAT(seen, testing::IsEmpty()) << rows;

  const auto second = SeenDuring(Rounds(1 + kRecords, kRecords));
  EXPECT_EQ(second.size(), 3);
  for (const auto& [rows, seen] : second) {
    EXPECT_THAT(seen, ElementsAre(std::pair(kRecords, kRecords))) << rows;
  }
  EXPECT_THAT(Seen(), ElementsAre(std::pair(2 * kRecords, 2 * kRecords)));
}

TEST_F(ImporterTest, OneThatIsGivenUpHalfWayLeavesNothing) {
  ImportAndGiveUp(Rounds(1, kRecords), 0);
  EXPECT_THAT(Seen(), testing::IsEmpty());
  EXPECT_EQ(Import(Rounds(1, 10)), 10);
  EXPECT_EQ(Count("SELECT count(*) FROM campaigns"), 1);

  ImportAndGiveUp(Rounds(11, kRecords), 10);
  EXPECT_THAT(Seen(), ElementsAre(std::pair(10, 10)));
  EXPECT_EQ(Import(Rounds(1, 20)), 10);
  EXPECT_EQ(Count("SELECT count(*) FROM imported_records"), 20);
  EXPECT_EQ(Count("SELECT count(*) FROM audit_log"), 2);
  EXPECT_TRUE(std::filesystem::is_empty(folder_.path() / ".importing"));
}

TEST_F(ImporterTest, TheLabClearsAwayWhatWasLeftWithNoFurtherImport) {
  ImportAndGiveUp(Rounds(1, kRecords), 0);
  for (int tries = 0; tries < 600 && Count("SELECT count(*) FROM campaigns") > 0; ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
  EXPECT_EQ(Count("SELECT count(*) FROM campaigns"), 0);
  EXPECT_EQ(Count("SELECT count(*) FROM imported_records"), 0);
}

}  // namespace
}  // namespace paddock
