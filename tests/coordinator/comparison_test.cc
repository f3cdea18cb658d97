#include "coordinator/analysis/comparison.h"

#include <boost/random/normal_distribution.hpp>
#include <cmath>
#include <iostream>
#include <random>

#include "coordinator/analysis/effect.h"
#include "coordinator/analysis/rules.h"
#include "tests/coordinator/played_campaign.h"

namespace paddock {
namespace {

using testing::Contains;
using testing::HasSubstr;

// The share of its speed that a device has left, over a campaign that runs from 0 to 1.
struct Drift {
  const char* name;
  double loss;
  // Zero for a straight line.
  double time_constant;

  [[nodiscard]] double At(double time) const {
    if (time_constant == 0) return 1 - (loss * time);
    return 1 - (loss * std::expm1(-time / time_constant) / std::expm1(-1 / time_constant));
  }
};

class Simulation {
 public:
  // Six rounds of arms A and B with 2% noise, on a device for each of B's `gains`.
  Records Run(const Drift& drift, const std::vector<double>& gains, int rounds = 6) {
    Records records;
    for (std::size_t device = 0; device < gains.size(); ++device) {
      const int leader = static_cast<int>(random_() % 2);
      for (int job = 0; job < 2 * rounds; ++job) {
        const bool is_b = (job + leader) % 2 == 1;
        v1::RunRecord& record = records.emplace_back();
        record.set_device(std::to_string(device));
        record.set_arm(is_b ? "B" : "A");
        record.set_status("ok");
        record.set_counted(true);
        record.set_regime("warm");
        record.set_round((job / 2) + 1);
        record.set_position(job + 1);
        record.set_decode_tok_s(100 * drift.At(job / (2.0 * rounds - 1)) *
                                (is_b ? gains[device] : 1) * (1 + noise_(random_)));
      }
    }
    return records;
  }

  // How often each verdict comes, through the rules and the comparison as a lab applies them.
  std::map<std::string, double> Verdicts(const Drift& drift, const std::vector<double>& gains) {
    constexpr int kCampaigns = 10'000;
    std::map<std::string, double> shares;
    for (int campaign = 0; campaign < kCampaigns; ++campaign) {
      Records records = Run(drift, gains);
      if (gains.size() == 1) ApplyRules(records);
      const CampaignResults results = Gathered(records);
      shares[Compare(results, results, "A").at(0).verdict()] += 1.0 / kCampaigns;
    }
    return shares;
  }

  // With a standard deviation of 4%.
  std::vector<double> GainsAroundOne(int devices) {
    std::vector<double> gains(devices);
    std::ranges::generate(gains, [&] { return std::exp(2 * noise_(random_)); });
    return gains;
  }

 private:
  std::mt19937_64 random_{1};  // NOLINT(bugprone-random-generator-seed): it must repeat.
  boost::random::normal_distribution<> noise_{0, 0.02};
};

constexpr Drift kSteady = {"none", 0, 0};

v1::Comparison FirstRow(const Records& records, const std::string& baseline = "A") {
  const CampaignResults results = Gathered(records);
  return Compare(results, results, baseline).at(0);
}

TEST(SimulatedComparison, SeldomCriesWolfAndFindsAFivePercentGain) {
  Simulation simulation;
  for (const Drift& drift : {kSteady,
                             {"15% linear", 0.15, 0},
                             {"30% linear", 0.3, 0},
                             {"30% decay, 1/3", 0.3, 1.0 / 3},
                             {"30% decay, 1/6", 0.3, 1.0 / 6},
                             {"30% decay, 1/12", 0.3, 1.0 / 12},
                             {"30% decay, 1/50", 0.3, 1.0 / 50}}) {
    auto same = simulation.Verdicts(drift, {1});
    const double false_alarms = same["faster"] + same["slower"];
    const double found = simulation.Verdicts(drift, {1.05})["faster"];
    std::cout << fmt::format("{:16} called different {:4.1f}%, gain found {:4.1f}%\n", drift.name,
                             100 * false_alarms, 100 * found);
    EXPECT_LE(false_alarms, 0.06) << drift.name;
    if (drift.time_constant == 0 || drift.time_constant > 0.3) {
      EXPECT_GE(found, 0.85) << drift.name;
    }
  }
}

TEST(SimulatedComparison, AllowsForDifferencesBetweenDevices) {
  Simulation simulation;
  auto same = simulation.Verdicts(kSteady, {1, 1, 1});
  EXPECT_LE(same["faster"] + same["slower"], 0.06);
  EXPECT_EQ(FirstRow(simulation.Run(kSteady, {1.1, 1.1, 1.1})).verdict(), "faster");
  const v1::Comparison mixed = FirstRow(simulation.Run(kSteady, {0.8, 1.25, 1.331}));
  EXPECT_EQ(mixed.verdict(), "inconclusive");
  EXPECT_NEAR(mixed.ratio(), 1.1, 0.02);
  EXPECT_EQ(mixed.devices(), 3);
}

TEST(SimulatedComparison, HoldsItsLevelWhereDevicesReallyDiffer) {
  constexpr int kClasses = 4000;
  Simulation simulation;
  for (const int devices : {2, 3, 5}) {
    int called_different = 0;
    for (int i = 0; i < kClasses; ++i) {
      const std::string verdict =
          FirstRow(simulation.Run(kSteady, simulation.GainsAroundOne(devices))).verdict();
      called_different += verdict == "faster" || verdict == "slower" ? 1 : 0;
    }
    std::cout << fmt::format("{} devices called different {:4.1f}%\n", devices,
                             100.0 * called_different / kClasses);
    EXPECT_LE(called_different, (devices == 2 ? 0.18 : 0.06) * kClasses);
  }
}

TEST(Comparison, GivesEachVerdictForDecodeAndPrefill) {
  for (const auto& [rate, verdict, regression] : {std::tuple{110.0, "faster", ""},
                                                  {100.0, "same", ""},
                                                  {96.0, "slower", ""},
                                                  {94.0, "slower", "slower"}}) {
    const CampaignResults results =
        Gathered(PlayWith(SampleCampaign(2), [b = rate](const Job& job, v1::Report& report) {
          report = ReportAt(job.arm == 1 ? b : 100);
        }));
    const auto rows = Compare(results, results, "A");
    EXPECT_NEAR(rows.at(0).ratio(), rate / 100, 1e-9);
    EXPECT_EQ(rows.at(0).verdict(), verdict);
    EXPECT_EQ(rows.at(0).regression(), regression);
    EXPECT_EQ(rows.at(1).metric(), "prefill_tok_s");
    EXPECT_EQ(rows.at(1).verdict(), "same");
    EXPECT_EQ(Compare(results, results, "A", /*threshold=*/0.1).at(0).regression(), "");
  }
}

TEST(Comparison, IsInconclusiveWhereDriftCantBeToldFromTheArm) {
  const auto reason_after = [](int rounds, const std::function<void(v1::RunRecord&)>& change) {
    Records records = Simulation().Run(kSteady, {2}, rounds);
    std::ranges::for_each(records, change);
    const v1::Comparison row = FirstRow(records);
    EXPECT_EQ(row.verdict(), "inconclusive");
    EXPECT_FALSE(row.has_ci_low());
    return row.reason();
  };
  EXPECT_THAT(reason_after(2, [](auto&) {}), HasSubstr("fewer than 3 rounds"));
  EXPECT_THAT(reason_after(6, [](auto& run) { run.clear_position(); }), HasSubstr("no position"));
  EXPECT_THAT(reason_after(
                  6, [](auto& run) { run.set_position(run.round() + (run.arm() == "A" ? 0 : 6)); }),
              HasSubstr("not interleaved"));
  EXPECT_THAT(reason_after(6, [](auto& run) { run.add_flags("support_only"); }),
              HasSubstr("never compared"));
}

TEST(Comparison, AnArmThatNewlyFailsIsARegressionAndALabFaultIsNot) {
  const auto regression = [](v1::Ending ending, const std::function<bool(const Job&)>& fails) {
    return FirstRow(PlayWith(SampleCampaign(2),
                             [&](const Job& job, v1::Report& report) {
                               if (fails(job)) report = FailedReport(ending);
                             }))
        .regression();
  };
  const auto b_always = [](const Job& job) { return job.arm == 1; };
  const auto b_once = [](const Job& job) {
    return job.arm == 1 && job.round == 2 && job.attempt == 1;
  };
  EXPECT_EQ(regression(v1::ENDING_PAGE_DIED, b_always), "fails");
  EXPECT_EQ(regression(v1::ENDING_PAGE_DIED, b_once), "fails");
  EXPECT_EQ(regression(v1::ENDING_BROWSER_EXITED, b_always), "fails");
  EXPECT_EQ(regression(v1::ENDING_BROWSER_EXITED, b_once), "");
  EXPECT_EQ(regression(v1::ENDING_FETCH_FAILED, b_always), "fails");
  EXPECT_EQ(regression(v1::ENDING_LEASE_LOST, b_always), "");
  EXPECT_EQ(regression(v1::ENDING_PAGE_DIED,
                       [](const Job& job) { return job.arm == 1 || job.round == 2; }),
            "fails");
  EXPECT_EQ(regression(v1::ENDING_PAGE_DIED, [](const Job& job) { return job.round == 2; }), "");
}

TEST(Comparison, PairsArmsThatDifferOnlyInTheBaselinesKey) {
  v1::Campaign campaign = SampleCampaign(4);
  campaign.mutable_engines(0)->set_name("main");
  campaign.add_engines()->set_name("branch");
  for (int arm = 0; arm < 4; ++arm) {
    campaign.mutable_arms(arm)->set_model(arm / 2);
    campaign.mutable_arms(arm)->set_engine(arm % 2);
  }
  const CampaignResults results =
      Gathered(PlayWith(campaign, [](const Job& job, v1::Report& report) {
        if (job.arm == 3) report = FailedReport(v1::ENDING_TIMED_OUT);
      }));
  std::set<std::string> pairs;
  for (const auto& row : Compare(results, results, "engine=Main")) {
    pairs.insert(row.arm() + row.baseline());
  }
  EXPECT_THAT(pairs, testing::ElementsAre("BA", "DC"));
  EXPECT_THAT(ErrorOf([&] { Compare(results, results, "engine=mian"); }).what(),
              HasSubstr("did you mean `main`?"));
  EXPECT_EQ(ErrorOf([&] { Compare(results, results, "nobody"); }).exit_status(), 2);
}

TEST(Comparison, DropsNoArm) {
  v1::Campaign campaign = SampleCampaign(3);
  campaign.add_engines()->set_name("branch");
  campaign.mutable_arms(1)->set_model(0);
  campaign.mutable_arms(1)->set_engine(1);
  campaign.mutable_arms(2)->set_engine(1);
  const CampaignResults results =
      Gathered(PlayWith(campaign, [](const Job& job, v1::Report& report) {
        if (job.arm == 1) report.mutable_engine()->set_variant("asyncify");
      }));
  const auto rows = Compare(results, results, "engine=llama.cpp");
  EXPECT_EQ(rows.front().baseline(), "A");
  EXPECT_THAT(rows.front().differences(), testing::ElementsAre("variant asyncify against jspi"));
  EXPECT_EQ(rows.back().arm(), "C");
  EXPECT_THAT(rows.back().reason(), HasSubstr("no baseline"));
}

TEST(Comparison, AcrossCampaignsSaysThatItIsWeakerAndNeedsTheSameWork) {
  const auto results_at = [](double rate, const std::string& options) {
    return Gathered(PlayWith(SampleCampaign(1, options), [&](const Job& job, v1::Report& report) {
      report = ReportAt(rate + job.round);
    }));
  };
  const v1::Comparison row = Compare(results_at(80, ""), results_at(100, ""), "").at(0);
  EXPECT_EQ(row.verdict(), "slower");
  EXPECT_THAT(row.flags(), Contains("across_campaigns"));
  EXPECT_THAT(
      Compare(results_at(80, "workload = {prompt = 'x'}"), results_at(100, ""), "").at(0).reason(),
      HasSubstr("not the same work"));
}

TEST(Holm, StepsDownAndStopsAtTheFirstThatFails) {
  EXPECT_THAT(SurvivesHolm({0.04, 0.01, 0.03}), testing::ElementsAre(false, true, false));
  EXPECT_THAT(SurvivesHolm({0.04, 0.01, 0.02}), testing::Each(true));
}

}  // namespace
}  // namespace paddock
