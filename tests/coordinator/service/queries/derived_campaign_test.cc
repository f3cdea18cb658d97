// Results that have grown equal those derived afresh, after every step of random histories.
#include <array>
#include <numeric>
#include <random>
#include <set>

#include "tests/coordinator/fresh_results.h"
#include "tests/coordinator/importing.h"
#include "tests/coordinator/played_lab.h"

namespace paddock {
namespace {

using namespace std::chrono_literals;

class GrowingResultsTest : public PlayedLab {
 protected:
  struct Agent {
    std::string name;
    std::string device_class;
    Link link;
    std::string attempt;
    // Those whose leases it has lost.
    std::vector<std::string> lost;
  };

  // The standard's distributions differ between libraries.
  int Between(int least, int most) {
    return least + static_cast<int>(random_() % static_cast<unsigned>(most - least + 1));
  }
  bool OneIn(int times) { return Between(1, times) == 1; }

  Database Snapshot() { return Database::Snapshot(folder_.path() / "lab.sqlite"); }

  void Reconnect(Agent& agent) {
    if (!agent.attempt.empty()) agent.lost.push_back(std::exchange(agent.attempt, ""));
    description_.set_name(agent.name);
    description_.set_device_class(agent.device_class);
    agent.link = Connect(agent.name);
  }

  void RestartLab() {
    Restart();
    database_->Script("PRAGMA synchronous = OFF; DROP TRIGGER IF EXISTS reports_never_change");
    for (Agent& agent : agents_) Reconnect(agent);
  }

  v1::Campaign AnyCampaign() {
    std::string options = OneIn(8) ? "mode = 'support'" : fmt::format("rounds = {}", Between(3, 6));
    if (OneIn(2)) options += "\ndevices.per_class = 1";
    const bool two_workloads = OneIn(4);
    if (two_workloads) {
      options += "\nworkload = [{name = 'x', prompt = 'x'}, {name = 'y', prompt = 'y'}]";
    }
    return SampleCampaign(two_workloads ? 2 : Between(2, 3), options, OneIn(2) ? "webgpu" : "cpu");
  }

  v1::Report TimedReport(std::int64_t arm, std::int64_t round) {
    const double rate = (arm == 1 ? 88 : 100) * (round == 1 && OneIn(2) ? 0.6 : 1);
    v1::Report report = ReportAt(rate + (Between(0, 20) / 10.0));
    const bool stalls = OneIn(8);
    for (v1::Run& run : *report.mutable_runs()) {
      for (const double time : {20.0, 30.0, 40.0, stalls ? 3000.0 : 50.0}) {
        run.add_token_times_ms(time);
      }
    }
    if (round == 1 && OneIn(2)) report.mutable_caches()->Clear();
    if (OneIn(20)) report.mutable_state_before()->mutable_thermal()->set_value("critical");
    if (OneIn(20)) report.mutable_browser()->set_version("151");
    if (OneIn(30)) report.mutable_runs(1)->set_n_eval(5);
    if (OneIn(30)) report.set_device_class("moved");
    if (OneIn(10)) report.set_fetched_bytes(1);
    if (OneIn(30)) {
      report.mutable_model()->clear_prompt_token_ids();
      report.mutable_runs(2)->set_n_p_eval(11);
    }
    return report;
  }

  v1::Report AnyReport(const std::string& attempt) {
    constexpr std::array kEndings = {v1::ENDING_TIMED_OUT, v1::ENDING_BROWSER_EXITED,
                                     v1::ENDING_INTERRUPTED};
    if (OneIn(14)) return FailedReport(kEndings.at(Between(0, 2)));
    Rows job = database_->Query("SELECT pass, arm, round FROM jobs WHERE attempt_id = ?", attempt);
    const auto pass = job.Next() ? static_cast<Pass>(job.Integer(0)) : Pass::kTimed;
    std::vector<int> wrong(OneIn(3) ? 40 : 0);
    std::iota(wrong.begin(), wrong.end(), 0);
    v1::Report report = pass == Pass::kTimed ? TimedReport(job.Integer(1), job.Integer(2))
                                             : CheckReport(pass, wrong);
    // Now and then a job starts long after the one before it.
    agents_time_ += OneIn(25) ? 1h : 1s;
    report.add_phases()->set_phase(v1::PHASE_LAUNCH);
    *report.mutable_phases(0)->mutable_started_at() = ToProto(agents_time_);
    *report.mutable_ended_at() = ToProto(agents_time_);
    return report;
  }

  void Work(Agent& agent) {
    if (agent.attempt.empty()) {
      agent.attempt = AskForJob(agent.link);
    } else {
      agent.attempt =
          ReportAndTakeNext(agent.name, agent.attempt, AnyReport(agent.attempt), !OneIn(5));
    }
  }

  // Its device is given up, and perhaps replaced.
  void StayAway(Agent& agent) {
    lab_->agents.Disconnect(*agent.link);
    Elapse(13h);
    for (Agent& other : agents_) {
      if (&other != &agent) Reconnect(other);
    }
    Elapse(12h);
    for (Agent& each : agents_) Reconnect(each);
  }

  void DamageOrMend() {
    if (database_->Execute("UPDATE reports SET checksum = NULL WHERE checksum = 'bad'") > 0) return;
    database_->Execute(
        "UPDATE reports SET checksum = 'bad' WHERE rowid = (SELECT max(rowid) FROM reports) - ?",
        Between(0, 5));
  }

  void Step() {
    Agent& agent = agents_.at(Between(0, 2));
    if (OneIn(30)) {
      Reconnect(agent);
    } else if (OneIn(6) && !agent.lost.empty()) {
      Report(agent.name, agent.lost.back(), AnyReport(agent.lost.back()));
      agent.lost.pop_back();
    } else if (OneIn(70)) {
      StayAway(agent);
    } else if (OneIn(40)) {
      DamageOrMend();
    } else if (OneIn(60)) {
      database_->Execute("BEGIN");
      Work(agent);
      ExpectFresh();
      database_->RollBack();
      agent.attempt.clear();
      RestartLab();
    } else {
      for (int jobs = Between(1, 2); jobs > 0; --jobs) Work(agent);
    }
  }

  void Watch(CampaignId id) {
    id_ = id;
    grown_.emplace(id);
    lagging_.emplace(id);
  }

  void ExpectFresh() {
    const CampaignResults fresh = FreshResults(Snapshot(), id_);
    Database snapshot = Snapshot();
    ASSERT_EQ(DifferenceFromFresh(*grown_, snapshot, fresh, OneIn(5) ? 0.2 : 0.05), "");
    // This one misses steps, sees one class at a time, and has readers that leave.
    if (OneIn(4)) {
      AnyOf::List one;
      *one.Add() = agents_.at(Between(0, 2)).device_class;
      const auto leave = [&] {
        if (OneIn(3)) throw Error(ErrorCode::kCancelled, "left");
      };
      try {
        ASSERT_EQ(Difference(lagging_->Results({snapshot, AnyOf(one), leave}),
                             ResultTable().Rows(fresh, AnyOf(one))),
                  "");
      } catch (const Error& error) {
        ASSERT_STREQ(error.what(), "left");
      }
    }
    if (OneIn(12)) {
      ASSERT_EQ(DifferenceFromFresh(*lagging_, snapshot, fresh), "");
    }
  }

  void NoteWhatHappened() {
    Read().ForEachRecord(std::to_string(id_), [&](const v1::RunRecord& record) {
      seen_.insert({record.excluded_reason(), record.error_cause()});
      seen_.insert(record.flags().begin(), record.flags().end());
    });
  }

  bool IsRunning() { return !store::LoadCampaignState(*database_, id_).finished; }

  void PlayHistory() {
    Watch(Submit(AnyCampaign()));
    for (int steps = Between(30, 120); steps > 0 && IsRunning(); --steps) {
      Step();
      ASSERT_NO_FATAL_FAILURE(ExpectFresh()) << steps << " steps from the end";
      if (steps % 8 == 0) NoteWhatHappened();
    }
    if (IsRunning()) Campaigns().Cancel(kAda, std::to_string(id_));
    for (Agent& agent : agents_) {
      ASSERT_NO_FATAL_FAILURE(ExpectFresh());
      Reconnect(agent);
    }
    ASSERT_NO_FATAL_FAILURE(ExpectFresh());
    NoteWhatHappened();
  }

  std::mt19937 random_{1};  // NOLINT(bugprone-random-generator-seed): it must repeat.
  std::array<Agent, 3> agents_ = {{{"one", "big"}, {"two", "big"}, {"three", "small"}}};
  WallTime agents_time_{24h};
  CampaignId id_ = 0;
  std::optional<DerivedCampaign> grown_;
  std::optional<DerivedCampaign> lagging_;
  std::set<std::string> seen_;
};

TEST_F(GrowingResultsTest, EqualAFreshDerivationAfterEveryStep) {
  RestartLab();
  for (int history = 1; history <= 12; ++history) {
    ASSERT_NO_FATAL_FAILURE(PlayHistory()) << "history " << history;
    if (history == 1) continue;
    DerivedCampaign before(id_ - 1);
    Database snapshot = Snapshot();
    ASSERT_EQ(Difference(grown_->Comparisons({snapshot}, before, "", 0.05),
                         Comparer().Rows(FreshResults(Snapshot(), id_),
                                         FreshResults(Snapshot(), id_ - 1), "")),
              "");
  }
  EXPECT_THAT(seen_, testing::IsSupersetOf({"superseded", "replaced", "late", "stalled",
                                            "first_position", "inconsistent", "token_mismatch",
                                            "cancelled", "device_offline", "report_damaged",
                                            "split_round", "late_download", "invalid_run"}));
}

TEST_F(GrowingResultsTest, EqualAFreshDerivationAfterEveryImport) {
  RestartLab();
  for (int step = 0; step < 30; ++step) {
    // A record of the same place revises the one that is there.
    const int device = Between(0, 2);
    const int round = Between(1, 4);
    const int arm = Between(0, 1);
    ImportRecords(*database_,
                  RecordsIn("f", fmt::format(
                                     R"({{"campaign": "c", "campaign_key": "k", "device": "{}",
        "device_class": "{}", "arm": "{}", "workload": "w", "status": "ok", "regime": "warm",
        "decode_tok_s": {}, "run": 2, "round": {}, "position": {}, "counted": {}}})",
                                     agents_.at(device).name, agents_.at(device).device_class, arm,
                                     90 + round + arm, round, (2 * round) + arm, !OneIn(4))));
    if (step == 0) Watch(1);
    ASSERT_NO_FATAL_FAILURE(ExpectFresh()) << step;
  }
  // As when an import takes records for a campaign of their own.
  database_->Script(
      "DELETE FROM imported_records WHERE device LIKE 'small%';"
      "UPDATE campaigns SET revision = revision + 1");
  ExpectFresh();
}

TEST_F(GrowingResultsTest, StartAgainWhereTheLogOfChangesNoLongerReachesBack) {
  RestartLab();
  Watch(Submit(campaign_));
  ExpectFresh();
  for (int jobs = 0; jobs < 3; ++jobs) Work(agents_[0]);
  database_->Script(
      "WITH RECURSIVE many(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM many WHERE n < 101000) "
      "INSERT INTO job_changes SELECT NULL, 2, 1, 0 FROM many");
  Rows kept = database_->Query("SELECT count(*), min(campaign) FROM job_changes");
  kept.Next();
  EXPECT_LE(kept.Integer(0), 100'256);
  EXPECT_EQ(kept.Integer(1), 2);
  ExpectFresh();
}

}  // namespace
}  // namespace paddock
