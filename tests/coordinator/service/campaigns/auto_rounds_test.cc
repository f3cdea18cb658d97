// Automatic rounds, and campaigns that are extended or retried, in the real scheduler and store.
#include <iostream>

#include "coordinator/service/campaigns/reopening.h"
#include "tests/coordinator/open_rounds.h"
#include "tests/coordinator/played_lab.h"

namespace paddock {
namespace {

using namespace std::chrono_literals;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

constexpr const char* kUntilDecided = "rounds = 'auto'\nbaseline = 'A'\n";

class OpenEndedLab : public PlayedLab {
 protected:
  // The agents take turns, and each turn of them all takes 10 s. Gives the turns.
  int RunToEnd(const std::vector<std::string>& agents = {"a"}, int most_turns = 10'000) {
    std::vector<Link> links;
    links.reserve(agents.size());
    for (const std::string& agent : agents) links.push_back(Connect(agent));
    for (int turns = 0; turns < most_turns; ++turns) {
      std::map<std::string, std::string> attempts;
      for (const Link& link : links) {
        if (std::string attempt = AskForJob(link); !attempt.empty())
          attempts[link->agent()] = attempt;
      }
      if (attempts.empty()) return turns;
      now_ += 10s;
      for (const auto& [agent, attempt] : attempts) {
        const Job job = lab_->scheduler.JobOf(*lab_->scheduler.Find(attempt));
        Report(agent, attempt,
               job.pass == Pass::kTimed ? report_(agent, job) : CheckReport(job.pass));
      }
    }
    return most_turns;
  }

  CampaignId Start(int arms, const std::string& options,
                   const std::vector<std::string>& agents = {"a"},
                   const std::string& backend = "cpu") {
    for (const std::string& agent : agents) Connect(agent);
    return Submit(SampleCampaign(arms, options, backend));
  }

  v1::Report Noisy(double rate, double deviation) {
    return ReportAt(rate * std::exp(deviation * chance_.Normal()));
  }

  // By arm, over all devices.
  std::map<std::string, std::uint32_t> Rounds(const std::string& campaign = "1") {
    std::map<std::string, std::uint32_t> rounds;
    for (const v1::ResultRow& row : Read().Results(campaign)) {
      if (row.regime() == "warm") rounds[row.arm()] = row.n();
    }
    return rounds;
  }

  CheckResult Check(const std::string& campaign = "1") {
    return JudgeCheck(Read().Comparisons(campaign, "A"));
  }

  void Extend(const std::string& baseline = "", std::uint32_t rounds = 0) {
    // Or the agent's last request would stand, and get a job that the test never runs.
    Connect("a");
    v1::ExtendCampaignRequest request;
    request.set_baseline(baseline);
    request.set_rounds(rounds);
    Campaigns().Reopen(kAda, "campaign.extend", PlanExtension(*database_, request));
  }
  void Retry() {
    Connect("a");
    Campaigns().Reopen(kAda, "campaign.retry", PlanRetry(*database_, "1"));
  }

  Simulation chance_;
  std::function<v1::Report(const std::string& agent, const Job&)> report_ =
      [this](const std::string&, const Job&) { return Noisy(100, 0.05); };
};

using AutoRoundsTest = OpenEndedLab;
using ReopeningTest = OpenEndedLab;

TEST_F(AutoRoundsTest, ArmsDropOutAsTheyAreDecidedAndEveryRoundIsPublished) {
  report_ = [&](const std::string&, const Job& job) {
    if (job.arm == 3) return FailedReport(v1::ENDING_TIMED_OUT);
    return Noisy(job.arm == 1 ? 50 : 100, job.arm == 2 ? 0.06 : 0.002);
  };
  Start(4, kUntilDecided, {"a"}, "webgpu");
  RunToEnd({"a"}, /*most_turns=*/13);
  Restart();
  RunToEnd();
  const std::uint32_t rounds = Rounds().at("C");
  EXPECT_GT(rounds, 5);
  EXPECT_THAT(Rounds(),
              ElementsAre(Pair("A", rounds), Pair("B", 3), Pair("C", rounds), Pair("D", 0)));
  EXPECT_EQ(Summary().measured(), (2 * rounds) + 3);
  std::map<std::string, std::string> outcomes;
  for (const v1::Comparison& row : Read().Comparisons("1", "A")) {
    if (row.regime() == "warm" && row.metric() == "decode_tok_s")
      outcomes[row.arm()] = row.outcome() + row.regression();
  }
  EXPECT_THAT(outcomes, ElementsAre(Pair("B", "regressionslower"), Pair("C", "pass"),
                                    Pair("D", "regressionfails")));
}

TEST_F(AutoRoundsTest, TheyGoOnUntilTheCampaignsOwnMetricIsDecided) {
  report_ = [&](const std::string&, const Job& job) {
    v1::Report report = ReportAt(100);
    report.mutable_runs(0)->set_startup_ms((job.arm == 0 ? 1000 : 1120) *
                                           std::exp(0.06 * chance_.Normal()));
    return report;
  };
  Start(2, std::string(kUntilDecided) + "metric = 'startup'");
  RunToEnd();
  EXPECT_GT(Rounds().at("B"), 3);
  DerivedCampaign derived(1);
  const Criteria startup = {.metrics = {MetricNamed("startup_ms")}};
  EXPECT_EQ(
      JudgeCheck(CopiesOf(derived.Comparisons({*database_}, derived, "A", 0.05, startup))).outcome,
      CheckOutcome::kRegression);
  EXPECT_EQ(JudgeCheck(CopiesOf(derived.Comparisons({*database_}, derived, "A", 0.05))).outcome,
            CheckOutcome::kPass);
}

TEST_F(AutoRoundsTest, OneCrashDoesNotKeepASlowdownFromBeingFound) {
  bool crashed = false;
  report_ = [&](const std::string&, const Job& job) {
    if (job.arm == 0 || std::exchange(crashed, true)) return Noisy(job.arm == 0 ? 100 : 88, 0.08);
    v1::Report report = FailedReport(v1::ENDING_BROWSER_EXITED);
    report.add_phases()->set_phase(v1::PHASE_DECODE);
    return report;
  };
  Start(2, kUntilDecided);
  RunToEnd();
  EXPECT_EQ(Read().Comparisons("1", "A").at(0).regression(), "slower");
  EXPECT_GT(Rounds().at("B"), 3);
}

TEST_F(AutoRoundsTest, MaxTimeBoundsThemButThreeAlwaysRun) {
  report_ = [&](const std::string&, const Job&) { return Noisy(100, 0.3); };
  Start(2, kUntilDecided + std::string("max_time = '150s'"));
  Start(2, "rounds = 'auto'\nmax_time = '1s'");
  RunToEnd();
  EXPECT_THAT(Rounds("1"), Each(Pair(testing::_, 7)));
  EXPECT_EQ(Check().outcome, CheckOutcome::kUndecided);
  EXPECT_THAT(Rounds("2"), Each(Pair(testing::_, 3)));
}

TEST_F(AutoRoundsTest, WithoutABaselineAllArmsGoOnUntilEachFigureIsPrecise) {
  report_ = [&](const std::string&, const Job& job) {
    return Noisy(100, job.arm == 0 ? 0.001 : 0.04);
  };
  Start(2, "rounds = 'auto'\nprecision = '3%'");
  RunToEnd();
  EXPECT_GT(Rounds().at("A"), 8);
  EXPECT_EQ(Rounds().at("A"), Rounds().at("B"));
  for (const v1::ResultRow& row : Read().Results("1")) {
    EXPECT_TRUE(row.has_precision() && row.precision() <= 0.03) << row.DebugString();
    EXPECT_TRUE(Has(flag::kAutoRounds, row));
  }
}

TEST_F(AutoRoundsTest, EachDeviceIsDecidedByItselfAndTheLabAgreesWithEach) {
  const std::vector<std::string> agents = {"a", "b", "c"};
  report_ = [&](const std::string& agent, const Job& job) {
    return Noisy(agent == "c" && job.arm == 1 ? 88 : 100, agent == "a" ? 0.002 : 0.04);
  };
  Start(2, kUntilDecided, agents);
  RunToEnd(agents);
  const v1::Comparison row = Read().Comparisons("1", "A").at(0);
  EXPECT_EQ(row.regression(), "slower");
  ASSERT_EQ(row.by_device_size(), 3);
  EXPECT_GE(row.by_device(0).ci_low(), 0.95);
  EXPECT_GE(row.by_device(1).ci_low(), 0.95);
  EXPECT_EQ(row.by_device(2).regression(), "slower");
  EXPECT_EQ(store::LoadJobs(*database_, 1, 1).back().round, 3);
}

class SharedRoundsTest : public OpenEndedLab {
 protected:
  SharedRoundsTest() { database_->Script("PRAGMA synchronous = OFF"); }

  // Of 100 campaigns: those that pass, and the mean rounds of the device that ran most.
  std::pair<int, double> Run(int devices, double deviation, double gain) {
    const std::vector<std::string> agents = {"a", "b", "c"};
    report_ = [=, this](const std::string&, const Job& job) {
      return Noisy(job.arm == 1 ? 100 * gain : 100, deviation);
    };
    int passed = 0;
    double rounds = 0;
    for (int campaign = 0; campaign < 100; ++campaign) {
      const std::string options = fmt::format("{}max_time = '{}'\ndevices.per_class = {}",
                                              kUntilDecided, gain < 1 ? "8m" : "1h", devices);
      const CampaignId id = Start(2, options, agents);
      rounds += RunToEnd(agents) / 200.0;
      passed += Check(std::to_string(id)).outcome == CheckOutcome::kPass ? 1 : 0;
    }
    std::cout << fmt::format("{} devices, noise {}, B at {}: {}% pass, after {:.1f} rounds\n",
                             devices, deviation, gain, passed, rounds);
    return {passed, rounds};
  }
};

TEST_F(SharedRoundsTest, ThreeDevicesAnswerMuchSooner) {
  for (const auto& [deviation, least] : {std::pair{0.05, 2.0}, {0.08, 2.5}}) {
    const auto [passed_alone, rounds_alone] = Run(1, deviation, 1);
    const auto [passed, rounds] = Run(3, deviation, 1);
    EXPECT_GE(std::min(passed, passed_alone), 95);
    EXPECT_GE(rounds_alone / rounds, least);
  }
}

TEST_F(SharedRoundsTest, TheySeldomPassASlowdownJustPastTheThreshold) {
  EXPECT_LE(Run(3, 0.05, 0.949).first, 5);
}

TEST_F(AutoRoundsTest, AReplacementThatDecidesCountsInPlaceOfADeviceThatMeasuredMore) {
  report_ = [&](const std::string& agent, const Job&) {
    return Noisy(100, agent == "a" ? 0.3 : 0.002);
  };
  Start(2, kUntilDecided + std::string("devices.per_class = 1"), {"a", "b"});
  RunToEnd({"a"}, /*most_turns=*/16);
  Revoke("a", "");
  RunToEnd({"b"});
  EXPECT_EQ(Rounds().at("B"), 3);
  EXPECT_EQ(Check().outcome, CheckOutcome::kPass);
}

TEST_F(ReopeningTest, AnUndecidedCampaignIsExtendedUntilDecidedWithIntervalsThatAllowForIt) {
  Start(2, "rounds = 3", {"a"}, "webgpu");
  EXPECT_THAT(ErrorOf([&] { Extend("A"); }).what(), HasSubstr("has not ended"));
  RunToEnd();
  DerivedCampaign kept(1);
  const auto kept_row = [&] {
    return CopiesOf(kept.Comparisons({*database_}, kept, "A", 0.05)).at(0);
  };
  ASSERT_EQ(kept_row().outcome(), "undecided");
  EXPECT_THAT(ErrorOf([&] { Extend("Z"); }).what(), HasSubstr("neither an arm"));
  const std::size_t jobs = store::LoadJobs(*database_, 1, 1).size();

  Extend("A");
  EXPECT_EQ(Summary().pending(), 2);
  Restart();
  RunToEnd();
  EXPECT_EQ(Summary().state(), "finished");
  EXPECT_EQ(kept_row().outcome(), "pass");
  EXPECT_TRUE(Has(flag::kAutoRounds, kept_row()));
  EXPECT_EQ(kept_row().DebugString(), Read().Comparisons("1", "A").at(0).DebugString());
  // Its output is not checked again.
  EXPECT_EQ(store::LoadJobs(*database_, 1, 1).size(), jobs + (2 * (Rounds().at("B") - 3)));
  EXPECT_THAT(ErrorOf([&] { Extend(); }).what(), HasSubstr("nothing left"));
}

TEST_F(ReopeningTest, SharedRoundsThatWereCutShortAreExtendedUntilDecided) {
  const std::vector<std::string> agents = {"a", "b"};
  Start(2, kUntilDecided + std::string("deadline = '75s'\ndevices.per_class = 2"), agents,
        "webgpu");
  RunToEnd(agents, /*most_turns=*/7);
  Elapse(10s);
  ASSERT_EQ(Summary().state(), "expired");
  Connect("b");
  Extend();
  RunToEnd(agents);
  EXPECT_EQ(Check().outcome, CheckOutcome::kPass);
}

TEST_F(ReopeningTest, WithNoQuestionItGetsAsManyRoundsAgainOrAsAreAskedFor) {
  Start(2, "rounds = 4");
  RunToEnd();
  Extend();
  RunToEnd();
  EXPECT_THAT(Rounds(), Each(Pair(testing::_, 8)));
  const Reopening stale = PlanExtension(*database_, {});
  Extend("", 1);
  RunToEnd();
  EXPECT_THAT(Rounds(), Each(Pair(testing::_, 9)));
  EXPECT_THAT(ErrorOf([&] { Campaigns().Reopen(kAda, "", stale); }).what(),
              HasSubstr("somebody else"));
}

TEST_F(ReopeningTest, RetryRepeatsWholeRoundsAndKeepsTheFailures) {
  bool broken = true;
  report_ = [&](const std::string&, const Job& job) {
    return broken && job.arm == 1 && job.round > 1 ? FailedReport(v1::ENDING_TIMED_OUT)
                                                   : Noisy(100, 0.002);
  };
  Start(2, "rounds = 5");
  RunToEnd();
  EXPECT_EQ(Summary().not_run(), 2);

  // It fails anew, and is stopped anew.
  Retry();
  EXPECT_EQ(RunToEnd(), 6);
  broken = false;
  Retry();
  Restart();
  EXPECT_EQ(RunToEnd(), 8);
  EXPECT_THAT(Rounds(), Each(Pair(testing::_, 5)));
  EXPECT_EQ(Summary().failed(), 4);
  EXPECT_EQ(Summary().not_run(), 0);
  Read().ForEachRecord("1", [](const v1::RunRecord& record) {
    if (record.counted()) {
      EXPECT_EQ(record.attempt(), record.round() == 1 ? 1 : 3);
    }
  });
  EXPECT_THAT(ErrorOf([&] { Retry(); }).what(), HasSubstr("no failed or given-up job"));
}

TEST_F(ReopeningTest, RetryRunsWhatADeadlineGaveUpAndTheChecksWithIt) {
  report_ = [&](const std::string&, const Job&) { return Noisy(100, 0.002); };
  Start(2, "deadline = '35s'", {"a"}, "webgpu");
  RunToEnd({"a"}, /*most_turns=*/3);
  Elapse(10s);
  ASSERT_EQ(Summary().state(), "expired");
  Retry();
  Elapse(1s);
  RunToEnd();
  EXPECT_EQ(Summary().state(), "finished");
  EXPECT_THAT(Rounds(), Each(Pair(testing::_, 6)));
  EXPECT_EQ(Check().outcome, CheckOutcome::kPass);
  for (const v1::ResultRow& row : Read().Results("1")) {
    EXPECT_FALSE(Has(flag::kCutShort, row));
    EXPECT_EQ(row.not_run(), 0);
    EXPECT_TRUE(row.has_agreement_rate());
  }
}

}  // namespace
}  // namespace paddock
