// What `compare --check` passes, fails, and leaves undecided.
#include "coordinator/cli/views/comparisons_view.h"
#include "proto/base/output_format.h"
#include "tests/coordinator/noisy_campaign.h"

namespace paddock {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

Records Quiet(const std::vector<double>& gains, int rounds = 6) {
  return Simulation().Run({.deviation = 0.005}, gains, rounds);
}

Records Changed(Records records, const std::function<void(v1::RunRecord&)>& change) {
  std::ranges::for_each(records, change);
  return records;
}

void ExpectUndecided(const Records& records, const std::string& words) {
  const CheckSummary summary = Checked(records);
  EXPECT_EQ(summary.exit_status, 4) << words;
  EXPECT_THAT(summary.lines, Contains(HasSubstr(words)));
}

TEST(Check, HasThreeOutcomesAndCountsEach) {
  EXPECT_EQ(Checked(Quiet({1})).exit_status, 0);
  EXPECT_EQ(Checked(Quiet({0.98})).exit_status, 0);
  EXPECT_EQ(Checked(Quiet({0.9})).exit_status, 3);

  Records all;
  for (const auto& [name, records] :
       {std::pair{"fine", Quiet({1})}, {"noisy", Simulation().Run({.deviation = 0.1}, {1})}}) {
    for (v1::RunRecord record : records) {
      record.set_device_class(name);
      record.set_workload("chat");
      all.push_back(record);
    }
  }
  const CheckSummary summary = Checked(all);
  EXPECT_EQ(summary.exit_status, 4);
  EXPECT_THAT(summary.lines,
              ElementsAre(testing::MatchesRegex("Undecided in noisy, chat: B against A, in decode: "
                                                ".* about [0-9]+ more rounds."),
                          "Comparisons: 1 passed, 0 regressed, 1 undecided.",
                          HasSubstr("would settle it: run it again with `rounds = ")));
}

TEST(Check, PassesNoHugeSlowdownThatHasNoInterval) {
  ExpectUndecided(Quiet({0.14}, 2), "about 4 more rounds");
}

TEST(Check, PassesNoArmThatIsSlowInTwoRoundsOfSix) {
  Simulation simulation;
  for (std::uint32_t one = 1; one <= 6; ++one) {
    for (std::uint32_t other = 1; other < one; ++other) {
      // Each draws its leader anew.
      for (const double share : {0.5, 0.5, 0.5, 0.7, 0.7, 0.7}) {
        const Records records = Changed(simulation.Run({.deviation = 0.01}, {1}), [&](auto& run) {
          if (run.arm() == "B" && (run.round() == one || run.round() == other)) {
            run.set_decode_tok_s(share * run.decode_tok_s());
          }
        });
        EXPECT_NE(Checked(records).exit_status, 0) << one << " and " << other;
      }
    }
  }
}

TEST(Check, PassesNoArmWithTooLargeAShareOfBadRounds) {
  const auto slow_in = [](int rounds, const std::set<std::uint32_t>& slow) {
    return Changed(Quiet({1}, rounds), [&](v1::RunRecord& run) {
      if (run.arm() == "B" && slow.contains(run.round())) run.set_decode_tok_s(30);
    });
  };
  EXPECT_EQ(Checked(slow_in(6, {3})).exit_status, 0);
  EXPECT_EQ(Checked(slow_in(3, {2})).exit_status, 4);
  ExpectUndecided(slow_in(30, {3, 9, 15, 21, 27}), "disturbed in more rounds");
  ExpectUndecided(Changed(slow_in(6, {2, 5}),
                          [](v1::RunRecord& run) {
                            if (run.arm() == "B" && run.round() == 2) run.add_flags("busy_host");
                          }),
                  "disturbed in more rounds");
}

TEST(Check, ExpectsOfADeviceOnlyTheArmsThatItCanRun) {
  const auto exit_status = [](const std::vector<std::vector<std::string>>& browsers_by_device) {
    v1::Campaign campaign = SampleCampaign(4);
    campaign.add_engines()->set_name("branch");
    for (int arm = 0; arm < 4; ++arm) {
      campaign.mutable_arms(arm)->set_model(0);
      campaign.mutable_arms(arm)->set_engine(arm % 2);
      campaign.mutable_arms(arm)->set_browser(arm < 2 ? "chromium" : "safari");
    }
    std::vector<LabDevice> devices;
    for (const auto& browsers : browsers_by_device) {
      LabDevice& device =
          devices.emplace_back(SampleDevice(std::ssize(devices) + 1, browsers.back()));
      device.description.clear_browsers();
      for (const std::string& name : browsers) device.description.add_browsers()->set_name(name);
    }
    const Records records =
        Play(campaign, [](const LabDevice&, const Job&) { return SampleReport(); }, devices);
    return SummariseCheck(Compared(records, "engine=llama.cpp")).exit_status;
  };
  EXPECT_EQ(exit_status({{"chromium"}, {"chromium", "safari"}}), 0);
  EXPECT_EQ(exit_status({{"chromium"}}), 4) << "nothing ran Safari's arms";
  EXPECT_EQ(exit_status({{"firefox"}, {"chromium", "safari"}}), 4) << "a device ran nothing";
}

TEST(Check, TakesMemoryThatIsShortInEveryRoundForTheArmsOwnDoing) {
  const auto short_for = [](const std::string& arms, double gain) {
    return Checked(Changed(Quiet({gain}),
                           [&](v1::RunRecord& run) {
                             if (arms.find(run.arm()) == std::string::npos) return;
                             run.add_flags("busy_host");
                             run.set_memory_pressure(0.5);
                           }))
        .exit_status;
  };
  EXPECT_EQ(short_for("B", 0.5), 3);
  EXPECT_EQ(short_for("AB", 1), 0);
}

TEST(Check, CountsARegressionOnOneDeviceOfMany) {
  const Records records = Quiet({1, 1, 1, 1, 1, 1, 1, 0.9});
  const CheckSummary summary = Checked(records);
  EXPECT_EQ(summary.exit_status, 3);
  EXPECT_THAT(summary.lines.front(), HasSubstr("(7)"));
  EXPECT_THAT(RenderComparisons(Compared(records), Format::kTable),
              testing::ContainsRegex("on 7 +0\\.(89|90).* slower +REGRESSION"));
}

TEST(Check, IsUndecidedWhereADeviceOrAClassGaveNothing) {
  const auto with_lost_device = [](const char* reason, const char* flag) {
    return Changed(Quiet({1, 1}), [&](v1::RunRecord& run) {
      if (run.device() != "1") return;
      run.set_status("not_run");
      Exclude(reason, run);
      run.add_flags(flag);
    });
  };
  ExpectUndecided(with_lost_device("device_offline", "cut_short"), "(1), : B against A");
  EXPECT_EQ(Checked(with_lost_device("device_offline", "replaced")).exit_status, 0);
  EXPECT_EQ(Checked(with_lost_device("model_too_large", "synthetic")).exit_status, 0);

  Records only_baseline = Quiet({1});
  only_baseline.emplace_back(WarmRun(0, false, 100)).set_device_class("other");
  ExpectUndecided(only_baseline, "the baseline has no arm");
}

TEST(Check, IsUndecidedUntilTheCampaignHasFinished) {
  ExpectUndecided(Changed(Quiet({1}), [](auto& run) { run.add_flags("unfinished"); }),
                  "still to run");
}

TEST(Check, HoldsBrowserCrashesAgainstTheArmThatHasThem) {
  const auto exit_status = [](v1::Phase phase, const std::function<bool(const Job&)>& crashes) {
    return Checked(PlayWith(SampleCampaign(2),
                            [&](const Job& job, v1::Report& report) {
                              if (job.attempt > 1 || !crashes(job)) return;
                              report = FailedReport(v1::ENDING_BROWSER_EXITED);
                              report.add_phases()->set_phase(phase);
                            }))
        .exit_status;
  };
  const auto b_twice = [](const Job& job) { return job.arm == 1 && job.round % 3 == 0; };
  EXPECT_EQ(exit_status(v1::PHASE_DECODE, b_twice), 3);
  EXPECT_EQ(exit_status(v1::PHASE_LAUNCH, b_twice), 0);
  EXPECT_EQ(
      exit_status(v1::PHASE_DECODE, [](const Job& job) { return job.arm == 1 && job.round == 2; }),
      4);
  EXPECT_EQ(exit_status(v1::PHASE_DECODE, [](const Job& job) { return job.round == 2; }), 0);
}

TEST(Check, GoesByQuietRoundsAndPassesNothingOnABusyHost) {
  const auto busy_in = [](double gain, const std::function<bool(const v1::RunRecord&)>& busy) {
    return Changed(Quiet({gain}), [&](v1::RunRecord& run) {
      if (!busy(run)) return;
      run.add_flags("busy_host");
      run.set_decode_tok_s(run.decode_tok_s() * 0.6);
    });
  };
  const Records twice =
      busy_in(1, [](auto& run) { return run.position() >= 4 && run.position() <= 6; });
  EXPECT_EQ(Checked(twice).exit_status, 0);
  EXPECT_EQ(FirstRow(twice).n(), 4);
  ExpectUndecided(busy_in(1, [](auto&) { return true; }), "quiet in fewer than 3 rounds");
  ExpectUndecided(busy_in(1, [](auto& run) { return run.arm() == "B"; }), "busy for one arm");
  EXPECT_EQ(Checked(busy_in(0.8, [](auto&) { return true; })).exit_status, 3);
}

TEST(Check, GivesNoVerdictOnKernelsThatATimerHides) {
  const auto bound = [](double gain, const char* browser_of_b) {
    return Changed(Quiet({gain}), [&](v1::RunRecord& run) {
      run.mutable_subject()->set_browser(run.arm() == "B" ? browser_of_b : "firefox");
      if (run.subject().browser() == "firefox") run.add_flags("wait_bound");
    });
  };
  EXPECT_EQ(FirstRow(bound(1, "firefox")).verdict(), "inconclusive");
  ExpectUndecided(bound(1, "firefox"), "says nothing of kernels");
  EXPECT_EQ(FirstRow(bound(50, "chromium")).verdict(), "faster");

  const auto only_baseline_bound = [](const char* engine_of_b) {
    return Changed(Quiet({50}), [&](v1::RunRecord& run) {
      run.mutable_subject()->set_engine(run.arm() == "B" ? engine_of_b : "llama.cpp");
      if (run.arm() != "B") run.add_flags("wait_bound");
    });
  };
  EXPECT_EQ(FirstRow(only_baseline_bound("llama.cpp-tuned")).verdict(), "faster");
  EXPECT_EQ(FirstRow(only_baseline_bound("llama.cpp")).verdict(), "inconclusive");
}

TEST(Check, NeverCallsWrongOutputFaster) {
  const auto wrong = [](const std::string& arms) {
    return Changed(Quiet({2}), [&](v1::RunRecord& run) {
      if (arms.find(run.arm()) != std::string::npos) run.add_flags("inconsistent");
    });
  };
  EXPECT_EQ(FirstRow(wrong("B")).verdict(), "inconclusive");
  EXPECT_EQ(FirstRow(wrong("B")).regression(), "inconsistent");
  ExpectUndecided(wrong("AB"), "the baseline's output is wrong");
}

}  // namespace
}  // namespace paddock
