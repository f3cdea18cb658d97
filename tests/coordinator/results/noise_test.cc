// How often verdicts are right. docs/benchmarks.md has the figures that these print.
#include <iostream>

#include "tests/coordinator/noisy_campaign.h"

namespace paddock {
namespace {

bool CalledDifferent(const v1::Comparison& row) {
  return row.verdict() == "faster" || row.verdict() == "slower";
}

double ShareOf(int campaigns, const std::function<bool()>& happens) {
  int count = 0;
  for (int campaign = 0; campaign < campaigns; ++campaign) count += happens() ? 1 : 0;
  return 1.0 * count / campaigns;
}

// Every six rounds of them, with either arm first.
std::vector<Records> H100Windows(const std::string& file, double gain) {
  const Records runs = H100Runs(file);
  std::vector<Records> windows;
  for (int start = 0; std::cmp_less_equal(start + 12, runs.back().position()); ++start) {
    for (const int leader : {0, 1}) {
      Records& window = windows.emplace_back();
      for (const v1::RunRecord& run : runs) {
        const int job = static_cast<int>(run.position()) - 1 - start;
        if (job < 0 || job >= 12) continue;
        const bool is_b = (job + leader) % 2 == 1;
        window.emplace_back(WarmRun(job, is_b, run.decode_tok_s() * (is_b ? gain : 1)))
            .set_prefill_tok_s(run.prefill_tok_s());
      }
      ApplyRules(window);
    }
  }
  return windows;
}

class RealNoise : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(Of, RealNoise, testing::Values("h100-noise.tsv", "h100-noise-2.tsv"));

TEST_P(RealNoise, PassesNoSlowdownAndSeldomCriesWolf) {
  const std::vector<Records> same = H100Windows(GetParam(), 1);
  ASSERT_GE(same.size(), 74);
  const double one_window = 1.0 / static_cast<double>(same.size());
  std::map<double, std::map<int, double>> exits;
  for (const double gain : {1.0, 0.9}) {
    for (const Records& window : H100Windows(GetParam(), gain)) {
      exits[gain][Checked(window).exit_status] += one_window;
    }
    std::cout << fmt::format("B at {}: exit 0 {:.1f}%, 3 {:.1f}%, 4 {:.1f}%\n", gain,
                             100 * exits[gain][0], 100 * exits[gain][3], 100 * exits[gain][4]);
  }
  double different = 0;
  for (const Records& window : same) {
    if (std::ranges::any_of(Compared(window), CalledDifferent)) different += one_window;
  }
  std::cout << fmt::format("Identical arms called different: {:.1f}%\n", 100 * different);
  EXPECT_LE(different, 0.06);
  EXPECT_LE(exits[0.9][0], 0.02);
  EXPECT_EQ(exits[1][3], 0);
}

class SimulatedDevices : public testing::TestWithParam<int> {};
INSTANTIATE_TEST_SUITE_P(Of, SimulatedDevices, testing::Values(1, 2, 3, 5));

TEST_P(SimulatedDevices, PassNoSlowdownAndSeldomCryWolf) {
  constexpr int kCampaigns = 2000;
  constexpr Drift kDecay = {"decay", 0.3, 1.0 / 6};
  Simulation simulation;
  const std::vector<double> same(GetParam(), 1);
  std::vector<double> one_slower = same;
  one_slower.back() = 0.9;
  for (const Noise& noise :
       {Noise{},
        {.deviation = 0.06},
        {.deviation = 0.02, .drift = kDecay, .outliers = 0.05},
        {.deviation = 0.05, .drift = kDecay, .wander = 0.03, .outliers = 0.05}}) {
    double passed_same = 0;
    const double different = ShareOf(kCampaigns, [&] {
      const v1::Comparison row = FirstRow(simulation.Run(noise, same));
      passed_same += row.outcome() == "pass" ? 1.0 / kCampaigns : 0;
      return CalledDifferent(row);
    });
    const double passed = ShareOf(
        kCampaigns, [&] { return Checked(simulation.Run(noise, one_slower)).exit_status == 0; });
    std::cout << fmt::format(
        "{} devices, noise {}, outliers {}: identical arms differ {:.1f}% and pass {:.1f}%; a "
        "slowdown passes {:.2f}%\n",
        GetParam(), noise.deviation, noise.outliers, 100 * different, 100 * passed_same,
        100 * passed);
    EXPECT_LE(different, 0.06);
    EXPECT_LE(passed, 0.02);
  }
}

TEST(SimulatedComparison, FindsAFivePercentGainUnderDrift) {
  Simulation simulation;
  for (const Drift& drift : {kSteady,
                             {"30% linear", 0.3, 0},
                             {"30% decay, 1/3", 0.3, 1.0 / 3},
                             {"30% decay, 1/6", 0.3, 1.0 / 6},
                             {"30% decay, 1/12", 0.3, 1.0 / 12}}) {
    const auto row_at = [&](double gain) {
      Records records = simulation.Run({.drift = drift}, {gain});
      ApplyRules(records);
      return FirstRow(records);
    };
    const double different = ShareOf(4000, [&] { return CalledDifferent(row_at(1)); });
    const double found = ShareOf(4000, [&] { return row_at(1.05).verdict() == "faster"; });
    std::cout << fmt::format("{:16} called different {:4.1f}%, gain found {:4.1f}%\n", drift.name,
                             100 * different, 100 * found);
    EXPECT_LE(different, 0.06) << drift.name;
    EXPECT_GE(found, drift.time_constant == 0 || drift.time_constant > 0.1 ? 0.85 : 0.80)
        << drift.name;
  }
}

TEST(SimulatedComparison, FindsARegressionInOneClassOfForty) {
  Simulation simulation;
  for (const auto& [devices, least] : {std::pair{1, 0.90}, {3, 0.95}}) {
    const auto exits_3 = [&, count = devices](double gain) {
      Records all;
      for (int device_class = 0; device_class < 40; ++device_class) {
        for (v1::RunRecord& record :
             simulation.Run({}, std::vector<double>(count, device_class == 0 ? gain : 1))) {
          record.set_device_class(std::to_string(device_class));
          record.set_prefill_tok_s(500 * std::exp(0.02 * simulation.Normal()));
          all.push_back(std::move(record));
        }
      }
      return Checked(all).exit_status == 3;
    };
    const double found = ShareOf(200, [&] { return exits_3(0.9); });
    const double false_alarms = ShareOf(100, [&] { return exits_3(1); });
    std::cout << fmt::format("{} devices a class: found {:.1f}%, false alarms {:.1f}%\n", devices,
                             100 * found, 100 * false_alarms);
    EXPECT_GE(found, least);
    EXPECT_LE(false_alarms, 0.05);
  }
}

TEST(SimulatedComparison, IsBarelyMovedByOneSlowJob) {
  Simulation simulation;
  double most = 0;
  for (int campaign = 0; campaign < 1200; ++campaign) {
    Records records = simulation.Run({}, {1});
    const double before = FirstRow(records).ratio();
    v1::RunRecord& disturbed = records.at(campaign % 12);
    disturbed.set_decode_tok_s(0.65 * disturbed.decode_tok_s());
    most = std::max(most, std::abs((FirstRow(records).ratio() / before) - 1));
  }
  std::cout << fmt::format("One job at 65% moved the ratio by at most {:.1f}%\n", 100 * most);
  EXPECT_LT(most, 0.03);
}

TEST(SimulatedComparison, AsksForRoundsThatMostlySettleIt) {
  Simulation simulation;
  for (const double gain : {1.0, 0.9}) {
    const Noise noise = {.deviation = 0.05, .wander = 0.02};
    int undecided = 0;
    int settled = 0;
    double rounds = 0;
    while (undecided < 500) {
      const v1::Comparison row = FirstRow(simulation.Run(noise, {gain}));
      if (row.outcome() != "undecided") continue;
      ++undecided;
      rounds += row.more_rounds() / 500.0;
      const Records longer = simulation.Run(noise, {gain}, 6 + static_cast<int>(row.more_rounds()));
      settled += FirstRow(longer).outcome() != "undecided" ? 1 : 0;
    }
    std::cout << fmt::format("B at {}: {:.0f} more rounds on average settled {}%\n", gain, rounds,
                             settled / 5);
    EXPECT_GE(settled, 0.7 * undecided);
    EXPECT_LE(rounds, 40);
  }
}

}  // namespace
}  // namespace paddock
