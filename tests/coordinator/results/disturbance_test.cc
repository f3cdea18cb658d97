// Busy hosts, a GPU that is shared or held down for a while, and runs that stand still.
#include "tests/coordinator/noisy_campaign.h"

namespace paddock {
namespace {

using testing::Contains;
using testing::Not;

void SetLoad(double other_cpus, v1::Report& report) {
  v1::HostLoad& load = *report.mutable_host_load();
  load.set_seconds(10);
  load.set_cpus(2);
  load.set_own_cpu_seconds(10);
  load.set_other_cpu_seconds(10 * other_cpus);
}

Records BusyIn(const std::function<bool(const Job&)>& busy) {
  return PlayWith(SampleCampaign(2), [&](const Job& job, v1::Report& report) {
    if (busy(job)) report = ReportAt(60);
    SetLoad(busy(job) ? 1 : 0.02, report);
  });
}

std::uint32_t LastAttempt(const Records& records) {
  return std::ranges::max(records, {}, &v1::RunRecord::attempt).attempt();
}

TEST(Rule_quiet_host, AQuietRunHasNoFlag) {
  const Records records = BusyIn([](const Job&) { return false; });
  EXPECT_THAT(RowsOf(records).at(0).flags(), testing::IsEmpty());
  EXPECT_DOUBLE_EQ(records.front().other_cpus(), 0.02);
  EXPECT_FALSE(records.front().has_stolen_cpus());
}

TEST(Rule_quiet_host, RepeatsARoundOnceWhereOnlySomeOfItsJobsWereBusy) {
  const Records passing =
      BusyIn([](const Job& job) { return job.arm == 1 && job.round == 2 && job.attempt == 1; });
  EXPECT_THAT(RowsOf(passing).at(1).flags(), testing::ElementsAre("repeated_round"));
  EXPECT_DOUBLE_EQ(RowsOf(passing).at(1).spread(), 0);

  const Records lasting = BusyIn([](const Job& job) { return job.arm == 1 && job.round == 2; });
  EXPECT_EQ(LastAttempt(lasting), 2);
  EXPECT_THAT(RowsOf(lasting).at(1).flags(), Contains("busy_host"));
}

TEST(Rule_quiet_host, OnlyFlagsARoundThatWasBusyThroughout) {
  const Records records = BusyIn([](const Job& job) { return job.round == 2; });
  EXPECT_EQ(LastAttempt(records), 1);
  EXPECT_THAT(RowsOf(records).at(0).flags(), Contains("busy_host"));
}

TEST(Rule_hardware_state, FlagsWhatComesAndGoesInsideAJob) {
  const Records records =
      PlayWith(SampleCampaign(1, "", "webgpu"), [](const Job&, v1::Report& report) {
        report.mutable_state_before()->mutable_gpu_throttle()->set_value("none");
        report.mutable_state_after()->mutable_gpu_throttle()->set_value("none");
        report.mutable_state_during()->mutable_gpu_throttle()->set_value("power_cap");
        report.mutable_state_during()->mutable_other_gpu_processes()->set_value(1);
      });
  EXPECT_EQ(records.front().gpu_throttle(), "power_cap");
  EXPECT_THAT(OnlyRow(records).flags(), testing::ElementsAre("gpu_shared", "gpu_throttled"));
}

// Runs at 617 tok/s. Those that `pause_ms` gives a time for wait that long for this token.
Records Pausing(int rounds, int token, const std::function<double(const Job&, int run)>& pause_ms) {
  const v1::Campaign campaign = SampleCampaign(2, fmt::format("rounds = {}", rounds));
  return PlayWith(campaign, [&](const Job& job, v1::Report& report) {
    if (job.round == 1) report.mutable_caches()->Clear();
    for (int number = 1; number <= 4; ++number) {
      v1::Run& run = *report.mutable_runs(number - 1);
      const double pause = job.arm == 1 ? pause_ms(job, number) : 0;
      for (int index = 0; index < 128; ++index) {
        run.add_token_times_ms(20 + (index * 1e3 / 617) + (index >= token ? pause : 0));
      }
      run.set_t_p_eval_ms(run.token_times_ms(0));
      run.set_t_eval_ms(run.token_times_ms(127) - run.token_times_ms(0));
    }
  });
}

std::ptrdiff_t Stalled(const Records& records) {
  return std::ranges::count(records, "stalled", &v1::RunRecord::excluded_reason);
}

TEST(Rule_no_stalls, LeavesOutAFrozenRunOfAnyRegimeAndSaysSo) {
  for (const auto& [round, run, regime] :
       {std::tuple{3U, 2, "warm"}, {3U, 1, "cold"}, {1U, 1, "first_ever"}}) {
    Records records =
        Pausing(6, 60, [&, frozen = std::pair(round, run)](const Job& job, int number) {
          return std::pair(job.round, number) == frozen ? 15'000 : 0;
        });
    EXPECT_EQ(Stalled(records), 1) << regime;
    const v1::ResultRow row = RowsOf(records, regime).at(1);
    EXPECT_THAT(row.flags(), Contains("stalled"));
    EXPECT_TRUE(row.n() == 0 || std::abs(row.decode_tok_s() - 617) < 1e-6);
    EXPECT_EQ(Checked(records).exit_status, 0);
    ApplyRules(records);
    EXPECT_EQ(Stalled(records), 1) << regime;
  }
}

TEST(Rule_no_stalls, FindsOneInPrefillAndInASingleRound) {
  const auto third_run = [](const Job& job, int run) {
    return job.round == 1 && run == 3 ? 15'000 : 0;
  };
  EXPECT_EQ(Stalled(Pausing(6, 0, third_run)), 1);
  EXPECT_EQ(Stalled(Pausing(1, 60, third_run)), 1);
}

TEST(Rule_no_stalls, APauseInEveryRoundIsAResult) {
  const Records records =
      Pausing(6, 60, [](const Job& job, int) { return 300.0 * job.round * job.round; });
  EXPECT_EQ(Stalled(records), 0);
  EXPECT_THAT(RowsOf(records).at(1).flags(), Not(Contains("stalled")));
  EXPECT_EQ(Checked(records).exit_status, 3);
}

TEST(Rule_no_stalls, AnArmThatStallsInSomeRoundsDoesNotPass) {
  const Records records = Pausing(
      6, 60, [](const Job& job, int run) { return job.round % 2 == 0 && run > 2 ? 1000 : 0; });
  EXPECT_EQ(Stalled(records), 6);
  EXPECT_EQ(Checked(records).exit_status, 4);
}

TEST(Rule_no_stalls, CompilingForTheFirstTokenIsWhatAFirstRunMeasures) {
  const auto first_ever = [](const Job& job, int run) {
    return job.round == 1 && run == 1 ? 9000 : 0;
  };
  EXPECT_EQ(Stalled(Pausing(6, 1, first_ever)), 0);
}

}  // namespace
}  // namespace paddock
