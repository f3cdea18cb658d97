#include <absl/strings/str_replace.h>

#include "coordinator/analysis/record_fields.h"
#include "coordinator/cli/flat_json.h"
#include "coordinator/store/import_store.h"
#include "tests/coordinator/played_campaign.h"
#include "tests/coordinator/played_lab.h"

namespace paddock {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

std::string Line(const std::string& fields) {
  return R"({"campaign": "c", "device": "d", "device_class": "k", "arm": "a", "workload": "w", )" +
         fields + "}\n";
}

std::string OkRun(const std::string& rate, const std::string& more = "") {
  return Line(R"("status": "ok", "regime": "warm", "decode_tok_s": )" + rate + more);
}

std::string Exported(const Records& records) {
  std::string text;
  for (const v1::RunRecord& record : records) text += FlatJson(record).dump() + "\n";
  return text;
}

std::string Table(std::vector<v1::ResultRow> rows) {
  std::string text;
  for (v1::ResultRow& row : rows) {
    auto& flags = *row.mutable_flags();
    flags.erase(std::ranges::remove(flags, "imported").begin(), flags.end());
    text += row.DebugString();
  }
  return text;
}

class ImportTest : public PlayedLab {
 protected:
  // Returns the number of records added.
  std::uint32_t Import(const std::string& content) {
    return store::AddImportedRecords(*database_, ReadRecordFile("f", content), WallNow())
        .campaigns(0)
        .added();
  }

  std::string Refusal(const std::string& content) {
    const Error error = ErrorOf([&] { Import(content); });
    EXPECT_EQ(error.exit_status(), 2);
    return error.what();
  }

  v1::ResultRow Row() { return Read().Results("").at(0); }
};

TEST(RecordFileTest, CarriesGaugesAndTheGpusStateBothWays) {
  v1::Campaign campaign = SampleCampaign(1, "rounds = 1\nconsistency = false");
  campaign.mutable_arms(0)->set_backend(v1::BACKEND_WEBGPU);
  const Records played = PlayWith(campaign, [](const Job&, v1::Report& report) {
    report.mutable_state_before()->mutable_temperature_c()->set_value(31.5);
    report.mutable_state_before()->mutable_battery_percent()->set_value(0);
    report.mutable_state_before()->mutable_other_gpu_processes()->set_value(1);
    report.mutable_state_after()->mutable_temperature_c()->set_value(44);
    report.mutable_state_after()->mutable_gpu_throttle()->set_value("power_cap");
  });
  const Place place = {};
  const v1::RunRecord record = RecordFromJson(FlatJson(played.at(0)), place);
  EXPECT_EQ(record.temperature_c(), 31.5);
  EXPECT_EQ(record.temperature_after_c(), 44);
  EXPECT_TRUE(record.has_battery_percent());
  EXPECT_EQ(record.gpu_throttle(), "power_cap");
  EXPECT_THAT(record.flags(), testing::IsSupersetOf({"gpu_shared", "gpu_throttled"}));

  const std::string blank = OkRun("10", R"(, "temperature_c": "NaN", "gpu_throttle": "None")");
  EXPECT_FALSE(RecordFromJson(nlohmann::json::parse(blank), place).has_temperature_c());
  EXPECT_EQ(RecordFromJson(nlohmann::json::parse(blank), place).gpu_throttle(), "none");
}

TEST_F(ImportTest, TakesTheFewestFieldsWithEachRecordASample) {
  EXPECT_EQ(Import(OkRun("10") + OkRun("10") + OkRun("40")), 3);
  EXPECT_EQ(Row().n(), 3);
  EXPECT_DOUBLE_EQ(Row().decode_tok_s(), 10);
  EXPECT_FALSE(Row().has_prefill_tok_s());
  EXPECT_THAT(Row().flags(), Contains("imported"));
  EXPECT_THAT(Row().thermal(), ElementsAre("unknown"));
}

TEST_F(ImportTest, TheSameRecordsAddNothingHoweverTheyWereSaved) {
  const std::string clean = OkRun("10") + OkRun("10") + OkRun("12", R"(, "round": 2)");
  ASSERT_EQ(Import(clean), 3);
  EXPECT_EQ(Import(clean), 0);
  EXPECT_EQ(Import("\xEF\xBB\xBF" + absl::StrReplaceAll(clean, {{"\n", "\r\n\r\n"}})), 0);
  EXPECT_EQ(Import("[\n" + absl::StrReplaceAll(clean, {{"}\n{", "},\n{"}, {", ", ",\n  "}}) + "]"),
            0);
  EXPECT_EQ(Import(absl::StrReplaceAll(clean, {{"\"ok\"", R"("OK", "prefill_tok_s": null)"},
                                               {": 10", R"(: "10")"},
                                               {": 2", ": 2.0"}})),
            0);
  EXPECT_EQ(Import(clean + OkRun("10")), 1);
}

TEST_F(ImportTest, ABadRecordNamesItsLineAndStoresNothing) {
  const std::string good = OkRun("10", R"(, "round": 1, "run": 2)");
  for (const auto& [bad, message] : std::vector<std::pair<std::string, const char*>>{
           {Line(R"("status": "ok", "regime": "warm")"), "f:2: `decode_tok_s` is missing"},
           {Line(R"("status": "okay")"), "f:2: `status` can't be \"okay\""},
           {OkRun(R"("1,5")"), "f:2: `decode_tok_s` is \"1,5\", and must be a number"},
           {OkRun("NaN"), "f:2: the record that starts here is not JSON"},
           {OkRun("1", R"(, "round": -1)"), "f:2: `round` is -1"},
           {OkRun("1", R"(, "agreement_rate": 98)"), "f:2: `agreement_rate` must be a fraction"},
           {OkRun("1", R"(, "started_at": "01/02/2026")"), "f:2: `started_at`"},
           {OkRun("11", R"(, "round": 1, "run": 2)"), "f:2: campaign \"c\" already has round 1"},
           {good.substr(0, 50), "f:2: the record that starts here is not JSON"},
           {"[" + good, "the array is not closed"},
           {"campaign,device\n", "f:2: this is not a run record"}}) {
    EXPECT_THAT(Refusal(good + bad), HasSubstr(message));
  }
  EXPECT_THAT(Refusal("\n"), HasSubstr("no run records"));
  EXPECT_TRUE(store::CampaignNames(*database_).empty());
}

TEST_F(ImportTest, NativeGpuFigureThatUsedNoGpuIsAFailure) {
  Import(OkRun("10", R"(, "backend": "vulkan", "gpu_layers": 0)"));
  EXPECT_EQ(Read().Failures("c").at(0).error_cause(), "gpu_unsupported");
}

TEST_F(ImportTest, HoldsRecordsToTheRules) {
  Import(OkRun("500", R"(, "round": 1, "attempt": 1)") +
         OkRun("10", R"(, "round": 1, "attempt": 2, "thermal": "Serious", "agreement_rate": 0.5)") +
         OkRun("-3") + OkRun(R"("NaN")") + OkRun("900", R"(, "n_eval": 0)") +
         Line(R"("status": "failed", "error_message": "Array buffer allocation failed")"));
  EXPECT_EQ(Row().n(), 1);
  EXPECT_DOUBLE_EQ(Row().decode_tok_s(), 10);
  EXPECT_THAT(Row().flags(), testing::IsSupersetOf({"hot_start", "inconsistent", "invalid_run"}));
  EXPECT_EQ(Read().Failures("c").at(0).error_category(), "OOM");
}

TEST_F(ImportTest, KeepsEveryFailureOfARoundAndTheTryThatWasWhole) {
  const auto failure = [](const std::string& more) {
    return Line(R"("status": "failed", "round": 1, )" + more);
  };
  EXPECT_EQ(Import(OkRun("10", R"(, "round": 1)") +
                   failure(R"("attempt": 2, "error_cause": "agent_lost")") +
                   failure(R"("attempt": 2, "error_message": "out of memory")")),
            3);
  EXPECT_EQ(Row().n(), 1);
  EXPECT_EQ(Row().failures(), 2);
}

TEST_F(ImportTest, OneRecordsDisagreementFlagsTheWholeArm) {
  Import(OkRun("1127", R"(, "build_config": "unknown")") +
         Line(R"("status": "ok", "regime": "cold", "decode_tok_s": 9, "agreement_rate": 0.1)"));
  EXPECT_THAT(Row().flags(), ElementsAre("imported", "inconsistent", "too_few_rounds"));
}

TEST_F(ImportTest, ALabsOwnExportOfImportedRecordsAddsNothing) {
  Import(OkRun("10") + OkRun("-1", R"(, "round": 1, "run": 2)") + Line(R"("status": "failed")"));
  Records records;
  Read().ForEachRecord("c", [&](const v1::RunRecord& record) { records.push_back(record); });
  EXPECT_EQ(Import(Exported(records)), 0);
}

TEST_F(ImportTest, ARecordIsItsOwnRawReport) {
  Import(OkRun("10", R"(, "their_own_field": 7)"));
  std::string attempt_id;
  Read().ForEachRecord("c", [&](const v1::RunRecord& record) { attempt_id = record.attempt_id(); });
  EXPECT_THAT(Read().Attempt(attempt_id).imported_records(0), HasSubstr(R"("their_own_field":7)"));
}

TEST_F(ImportTest, AnExportGivesTheSameTable) {
  const Records records =
      PlayWith(SampleCampaign(3, "", "webgpu"), [](const Job& job, v1::Report& report) {
        if (job.pass == Pass::kForced) report = CheckReport(job.pass, {3, 9});
        if (job.pass != Pass::kTimed) return;
        report = ReportAt(job.round == 1 ? 50 : 100 + (job.position / 7.0));
        if (job.round == 2) report.mutable_runs(2)->set_t_eval_ms(-1);
        if (job.round == 3 && job.attempt == 1) report = FailedReport(v1::ENDING_LEASE_LOST);
        if (job.round > 3 && job.arm == 2) report = FailedReport(v1::ENDING_TIMED_OUT);
      });
  EXPECT_EQ(Import(Exported(records)), records.size());
  EXPECT_EQ(Table(Read().Results("")), Table(ResultRows(Gathered(records))));
}

TEST_F(ImportTest, ALaterExportOfACampaignTakesThePlaceOfAnEarlier) {
  const Link agent = Connect("a");
  lab_->Submit(campaign_, "");
  const auto exported = [&] {
    Records records;
    Read().ForEachRecord("1", [&](const v1::RunRecord& record) { records.push_back(record); });
    return Exported(records);
  };
  Report("a", AskForJob(agent));
  Report("a", AskForJob(agent), FailedReport(v1::ENDING_INTERRUPTED));
  Report("a", AskForJob(agent), ReportAt(70));
  const std::string early = exported();
  Report("a", AskForJob(agent), ReportAt(80));
  EXPECT_EQ(Import(exported()), 0);

  for (const std::string& text : {early, exported(), early}) {
    Import(absl::StrReplaceAll(text, {{campaign_.key(), "elsewhere"}}));
  }
  EXPECT_EQ(Table(Read().Results("2")), Table(Read().Results("1")));
}

}  // namespace
}  // namespace paddock
