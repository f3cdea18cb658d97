// A suite for each measuring rule. Rule_interleave, Rule_stored_report and parts of others are
// with the code that they need, here and in tests/agent.
#include <algorithm>
#include <array>
#include <cmath>

#include "coordinator/cli/views/results_view.h"
#include "coordinator/engines/engines.h"
#include "coordinator/results/compare/comparison.h"
#include "coordinator/results/table/failure_table.h"
#include "coordinator/service/jobs/job_message.h"
#include "proto/base/output_format.h"
#include "tests/coordinator/played_campaign.h"
#include "tests/support/scratch_folder.h"

namespace paddock {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

Records PlayPlain(const v1::Campaign& campaign) {
  return PlayWith(campaign, [](auto&, auto&) {});
}

// Arm A has these rates, round by round, and any other arm has 100.
Records PlayRates(int arms, const std::vector<double>& rates) {
  return PlayWith(SampleCampaign(arms, fmt::format("rounds = {}", rates.size())),
                  [&](const Job& job, v1::Report& report) {
                    report = ReportAt(job.arm == 0 ? rates.at(job.round - 1) : 100);
                    if (job.round == 1) report.mutable_caches()->Clear();
                  });
}

TEST(Rule_same_work, EveryArmIsSentTheSameWorkload) {
  const v1::Campaign campaign = SampleCampaign(3);
  const DeviceQueue queue(PlaceCampaign(campaign, {SampleDevice()}).front().jobs);
  for (const Job& job : queue.jobs()) {
    const v1::PageJob page =
        JobMessage(campaign, SampleDevice().description, queue, job).page_job();
    EXPECT_EQ(page.workload().DebugString(), campaign.workloads(0).DebugString());
    EXPECT_EQ(page.runs(), 4);
  }
}

TEST(Rule_same_work, ArmsOfOneModelThatSawOtherPromptsAreFlagged) {
  v1::Campaign campaign = SampleCampaign(3);
  campaign.mutable_arms(1)->set_model(0);
  const auto rows = RowsOf(PlayWith(campaign, [](const Job& job, v1::Report& report) {
    if (job.arm == 0) return;
    report.mutable_model()->add_prompt_token_ids(1);
    for (v1::Run& run : *report.mutable_runs()) run.set_n_p_eval(11);
  }));
  EXPECT_THAT(rows.at(0).flags(), ElementsAre("token_mismatch"));
  EXPECT_THAT(rows.at(1).flags(), ElementsAre("token_mismatch"));
  EXPECT_THAT(rows.at(2).flags(), IsEmpty());
}

TEST(Rule_same_work, NoImpossibleOrShortRunReachesAMedian) {
  const std::vector<std::function<void(v1::Run&)>> flaws = {
      [](v1::Run& run) { run.set_t_eval_ms(std::nan("")); },
      [](v1::Run& run) { run.set_t_eval_ms(-5); },
      [](v1::Run& run) { run.set_t_eval_ms(0); },
      [](v1::Run& run) { run.set_t_p_eval_ms(INFINITY); },
      [](v1::Run& run) { run.set_n_eval(126); },
      [](v1::Run& run) { run.set_n_p_eval(9); }};
  for (const auto& flaw : flaws) {
    const v1::ResultRow row = OnlyRow(PlayWith(SampleCampaign(1), [&](auto&, v1::Report& report) {
      report = SampleReport({50, 100, 9000, 9000});
      flaw(*report.mutable_runs(2));
      flaw(*report.mutable_runs(3));
    }));
    EXPECT_DOUBLE_EQ(row.decode_tok_s(), 100);
    EXPECT_THAT(row.flags(), ElementsAre("invalid_run"));
  }
}

TEST(Rule_regimes, ComeFromTheCachesAndNeverShareARow) {
  const Records records = PlayWith(SampleCampaign(1), [](const Job& job, v1::Report& report) {
    report = SampleReport({10.0 * job.round, 90, 100, 500});
    if (job.round == 1) report.mutable_caches()->Clear();
    if (job.round == 2) report.mutable_caches()->set_earlier_launches_with_a_run(0);
    if (job.round == 3) report.clear_caches();
  });
  for (const auto& [regime, rounds, rate] :
       {std::tuple{"warm", 6, 100}, {"first_ever", 1, 10}, {"unknown", 2, 25}, {"cold", 3, 50}}) {
    EXPECT_EQ(RowsOf(records, regime).at(0).n(), rounds) << regime;
    EXPECT_DOUBLE_EQ(RowsOf(records, regime).at(0).decode_tok_s(), rate) << regime;
  }
}

TEST(Rule_regimes, FirstEverIsNeverCompared) {
  const CampaignResults results = Gathered(PlayRates(2, {100, 100, 100}));
  const std::vector<v1::Comparison> rows = Compare(results, results, "A");
  EXPECT_EQ(rows.size(), 4);
  EXPECT_EQ(std::ranges::count(rows, "first_ever", &v1::Comparison::regime), 0);
}

TEST(Rule_explicit_quant, RowsShowTheFileAndComparisonsSayThatFilesDiffer) {
  v1::Campaign campaign = SampleCampaign(3);
  campaign.mutable_arms(2)->set_model(0);
  campaign.mutable_models(0)->mutable_facts()->set_format("gguf");
  campaign.mutable_models(0)->mutable_facts()->set_quant("Q4_K_M");
  campaign.mutable_models(0)->mutable_facts()->set_quant_tag("UD-Q4_K_XL");
  campaign.mutable_models(0)->mutable_facts()->set_bits_per_weight(4.9);
  const Records records = PlayPlain(campaign);
  EXPECT_THAT(RenderResults(RowsOf(records), Format::kTable),
              HasSubstr("Q4_K_M (tagged UD-Q4_K_XL) 4.9 bpw gguf 1000 B  cpu"));

  const CampaignResults results = Gathered(records);
  for (const v1::Comparison& row : Compare(results, results, "A")) {
    EXPECT_EQ(std::ranges::count(row.flags(), "deployment_profiles"), row.arm() == "B" ? 1 : 0);
  }
}

TEST(Rule_keep_failures, ALaterSuccessHidesNoFailureFromAnyView) {
  const Records records = PlayWith(SampleCampaign(2), [](const Job& job, v1::Report& report) {
    if (job.arm == 1 && job.round == 1) report = FailedReport(v1::ENDING_TIMED_OUT);
  });
  const v1::ResultRow row = RowsOf(records).at(1);
  EXPECT_EQ(row.n(), 5);
  EXPECT_EQ(row.failures(), 1);
  EXPECT_THAT(RenderResults({row}, Format::kTable), HasSubstr("B: timeout: it went wrong"));

  const CampaignResults results = Gathered(records);
  EXPECT_EQ(FailureRows(results).at(0)->row.error_fault(), "arm");
  EXPECT_THAT(Compare(results, results, "A").at(0).error_causes(), ElementsAre("timeout"));
}

TEST(Rule_keep_failures, JobsThatNeverRanAreNotFailures) {
  v1::Campaign campaign = SampleCampaign(2);
  campaign.mutable_arms(1)->set_browser("safari");
  const auto rows = RowsOf(PlayWith(
      campaign, [](auto&, v1::Report& report) { report = FailedReport(v1::ENDING_PAGE_DIED); }));
  EXPECT_EQ(rows.at(0).n(), 0);
  EXPECT_FALSE(rows.at(0).has_decode_tok_s());
  EXPECT_EQ(rows.at(0).failures(), 2);
  EXPECT_EQ(rows.at(0).not_run(), 4);
  EXPECT_EQ(rows.at(1).failures(), 0);
  EXPECT_EQ(rows.at(1).not_run(), 6);
  EXPECT_THAT(rows.at(1).reasons(), ElementsAre("not run: the device has no safari"));
}

v1::Campaign WithIntegration(const std::string& wraps) {
  v1::Campaign campaign = SampleCampaign(1);
  auto& integration =
      *campaign.mutable_engines(0)->mutable_builds(0)->mutable_manifest()->mutable_integration();
  integration.set_sdk("its C API");
  integration.set_wraps(wraps);
  integration.set_glue_lines(900);
  integration.set_streaming("no");
  integration.set_cancellation("yes");
  integration.add_caveats("one thread");
  return campaign;
}

TEST(Rule_integration_effort, IsShownBesideSpeedAndLeavesItAlone) {
  const v1::ResultRow row = OnlyRow(PlayPlain(WithIntegration("")));
  EXPECT_DOUBLE_EQ(row.decode_tok_s(), 100);
  EXPECT_THAT(
      RenderResults({row}, Format::kTable),
      HasSubstr("900 lines of glue. Streaming: no. Cancellation: yes. Caveats: one thread."));
}

TEST(Rule_official_sdk, ARowHasTheSdkAndItsVersionAndAWrapperShows) {
  const v1::ResultRow own = OnlyRow(PlayPlain(WithIntegration("")));
  EXPECT_EQ(own.subject().sdk(), "its C API");
  EXPECT_EQ(own.subject().engine_version(), "v1");
  EXPECT_THAT(own.flags(), IsEmpty());
  EXPECT_THAT(OnlyRow(PlayPlain(WithIntegration("llama.cpp"))).flags(), ElementsAre("wrapper"));
}

TEST(Rule_official_sdk, AnEngineMustStateItsSdkAndVersion) {
  const ScratchFolder folder;
  ArtifactFolder artifacts(folder.path());
  const auto check = [&](const std::string& fields) {
    const std::string manifest = R"({"adapter": "wllama", )" + fields + "}";
    v1::Engine engine;
    engine.set_name("mine");
    v1::Artifact& file = *engine.add_builds()->mutable_bundle()->add_files();
    file.set_name("manifest.json");
    file.set_sha256(artifacts.Add(manifest));
    file.set_size_bytes(manifest.size());
    return CheckUploadedEngine(engine, artifacts).builds(0).manifest().engine_version();
  };
  EXPECT_EQ(check(R"("engineVersion": "v2", "integration": {"sdk": "C"})"), "v2");
  EXPECT_THROW(check(R"("engineVersion": "v2")"), Error);
  EXPECT_THROW(check(R"("integration": {"sdk": "C"})"), Error);
}

TEST(Rule_separate_classes, AClassIsTheMedianOfItsDevicesMedians) {
  const auto rows =
      RowsOf(Play(SampleCampaign(1),
                  [](const LabDevice& device, const Job& job) {
                    if (device.id == 1 && job.round > 3) return FailedReport(v1::ENDING_TIMED_OUT);
                    return ReportAt(100.0 * static_cast<double>(device.id));
                  },
                  {SampleDevice(1, "a"), SampleDevice(3, "a"), SampleDevice(9, "b")}));
  ASSERT_EQ(rows.size(), 2);
  EXPECT_DOUBLE_EQ(rows[0].decode_tok_s(), 200);
  EXPECT_DOUBLE_EQ(rows[0].device_spread(), 1);
  EXPECT_EQ(rows[0].devices(), 2);
  EXPECT_DOUBLE_EQ(rows[1].decode_tok_s(), 900);
  EXPECT_FALSE(rows[1].has_device_spread());
}

TEST(Rule_separate_classes, AnotherBrowserVersionVariantOrBuildIsAnotherRow) {
  const auto rows = RowsOf(PlayWith(SampleCampaign(1), [](const Job& job, v1::Report& report) {
    if (job.round == 1) report.mutable_browser()->set_version("151");
    if (job.round == 2) report.mutable_engine()->set_variant("asyncify");
    if (job.round == 3) report.mutable_engine()->set_bundle_sha256("other");
  }));
  EXPECT_EQ(rows.size(), 4);
}

TEST(Rule_release_builds, TheEnginesOwnWordFlagsADebugBuild) {
  const Records records = PlayWith(SampleCampaign(1), [](auto&, v1::Report& report) {
    report.mutable_engine()->set_build_config("Debug");
  });
  EXPECT_THAT(OnlyRow(records).flags(), ElementsAre("debug_build"));
}

TEST(Rule_no_cherry_picking, PublishesTheMedianWithItsSpread) {
  const v1::ResultRow row = OnlyRow(PlayRates(1, {90, 100, 150}));
  EXPECT_EQ(row.n(), 3);
  EXPECT_DOUBLE_EQ(row.decode_tok_s(), 100);
  EXPECT_DOUBLE_EQ(row.prefill_tok_s(), 500);
  EXPECT_DOUBLE_EQ(row.spread(), 0.6);
}

TEST(Rule_no_cherry_picking, FlagsADeviationOverThreePercentAndFewRounds) {
  EXPECT_THAT(OnlyRow(PlayRates(1, {97.1, 100, 102.9})).flags(), IsEmpty());
  EXPECT_THAT(OnlyRow(PlayRates(1, {96.9, 100, 103.1})).flags(), ElementsAre("high_spread"));
  const Records two = PlayRates(1, {100, 100});
  EXPECT_THAT(OnlyRow(two).flags(), ElementsAre("too_few_rounds"));
  EXPECT_THAT(RowsOf(two, "first_ever").at(0).flags(), IsEmpty());
}

TEST(Rule_no_cherry_picking, ARowHasEnergyOnlyIfEveryRunDoes) {
  const auto rows = RowsOf(PlayWith(SampleCampaign(2), [](const Job& job, v1::Report& report) {
    for (v1::Run& run : *report.mutable_runs()) run.set_energy_j(256);
    if (job.arm == 1 && job.round == 3) report.mutable_runs(2)->clear_energy_j();
  }));
  EXPECT_DOUBLE_EQ(rows.at(0).energy_per_token_j(), 2);
  EXPECT_FALSE(rows.at(1).has_energy_per_token_j());
}

TEST(Rule_hardware_state, WhatWasNotReadIsUnknownAndRepeatsNothing) {
  const Records records = PlayPlain(SampleCampaign(1));
  EXPECT_EQ(records.size(), 24);
  EXPECT_THAT(OnlyRow(records).thermal(), ElementsAre("unknown"));
  EXPECT_EQ(records[0].charging_after(), "unknown");
  EXPECT_EQ(records[0].gpu_throttle(), "unknown");
  EXPECT_FALSE(records[0].has_temperature_c());
}

TEST(Rule_hardware_state, ASharedOrThrottledGpuFlagsItsWebGpuRowsAlone) {
  v1::Campaign campaign = SampleCampaign(3, "consistency = false");
  campaign.mutable_arms(0)->set_backend(v1::BACKEND_WEBGPU);
  campaign.mutable_arms(1)->set_backend(v1::BACKEND_WEBGPU);
  const Records records = PlayWith(campaign, [](const Job& job, v1::Report& report) {
    report.mutable_state_before()->mutable_gpu_throttle()->set_value("none");
    v1::HardwareState& after = *report.mutable_state_after();
    const bool disturbed = job.arm != 1 && job.round == 2;
    after.mutable_gpu_throttle()->set_value(disturbed ? "power_cap,hw_thermal" : "none");
    after.mutable_other_gpu_processes()->set_value(disturbed ? 2 : 0);
  });
  const auto rows = RowsOf(records);
  EXPECT_THAT(rows.at(0).flags(),
              ElementsAre("consistency_unavailable", "gpu_shared", "gpu_throttled"));
  EXPECT_THAT(rows.at(1).flags(), ElementsAre("consistency_unavailable"));
  EXPECT_THAT(rows.at(2).flags(), IsEmpty());
  EXPECT_EQ(records.front().gpu_throttle(), "none");
  EXPECT_EQ(std::ranges::count(records, "hw_thermal,power_cap", &v1::RunRecord::gpu_throttle), 8);
}

TEST(Rule_hardware_state, AHotStartIsFlaggedAndItsRoundRepeatedOnceForAllArms) {
  for (const std::uint32_t hot_attempts : {1, 9}) {
    const Records records = PlayWith(SampleCampaign(2), [&](const Job& job, v1::Report& report) {
      if (job.arm == 0 && job.round == 2 && job.attempt <= hot_attempts) {
        report.mutable_state_before()->mutable_thermal()->set_value("serious");
      }
    });
    EXPECT_EQ(records.size(), 14 * 4);
    EXPECT_EQ(std::ranges::count(records, "superseded", &v1::RunRecord::excluded_reason), 8);
    EXPECT_EQ(records.back().round(), 2);
    const auto rows = RowsOf(records);
    EXPECT_EQ(rows.at(0).n(), 6);
    EXPECT_EQ(std::ranges::count(rows.at(0).flags(), "hot_start"), hot_attempts > 1 ? 1 : 0);
    EXPECT_THAT(rows.at(1).flags(), ElementsAre("repeated_round"));
  }
}

TEST(Rule_hardware_state, BatteryAndLowPowerShowInTheRow) {
  const v1::ResultRow row = OnlyRow(PlayWith(SampleCampaign(1), [](auto&, v1::Report& report) {
    report.mutable_state_before()->mutable_charging()->set_value("no");
    report.mutable_state_after()->mutable_low_power()->set_value("yes");
  }));
  EXPECT_THAT(row.flags(), ElementsAre("low_power", "on_battery"));
}

TEST(Rule_first_position, LeavesOutALowFirstRoundForAllArmsAndShowsIt) {
  const Records records = PlayRates(2, {79, 100, 101, 99.9});
  for (const v1::ResultRow& row : RowsOf(records)) {
    EXPECT_EQ(row.n(), 3);
    EXPECT_THAT(row.flags(), ElementsAre("first_position"));
  }
  EXPECT_EQ(std::ranges::count(records, "first_position", &v1::RunRecord::excluded_reason), 6);
  EXPECT_EQ(RowsOf(records, "first_ever").size(), 2);
}

TEST(Rule_first_position, LeavesOutNothingElse) {
  for (const std::vector<double>& rates : std::vector<std::vector<double>>{
           {81, 100, 100, 100}, {50, 100, 100}, {70, 100, 100, 85}, {100, 50, 100, 100, 100}}) {
    const v1::ResultRow row = OnlyRow(PlayRates(1, rates));
    EXPECT_EQ(row.n(), rates.size());
    EXPECT_THAT(row.flags(), Not(Contains("first_position")));
  }
}

TEST(Rule_first_position, KeepsARoundOneThatWasRepeatedAtTheEnd) {
  const v1::ResultRow row =
      OnlyRow(PlayWith(SampleCampaign(1), [](const Job& job, v1::Report& report) {
        if (job.round == 1) {
          report = job.attempt == 1 ? FailedReport(v1::ENDING_LEASE_LOST) : ReportAt(70);
        }
      }));
  EXPECT_EQ(row.n(), 6);
}

TEST(LoosenedDefaults, ShowInEveryRow) {
  const Records records =
      PlayWith(SampleCampaign(
                   1, "cooldown = '99s'\nruns = 3\nallow_software_gpu = true\nconsistency = false",
                   "webgpu"),
               [](auto&, v1::Report& report) {
                 report.mutable_runs()->RemoveLast();
                 report.mutable_environment()->mutable_adapter()->set_software(true);
               });
  for (const v1::ResultRow& row : ResultRows(Gathered(records))) {
    EXPECT_THAT(row.flags(), ElementsAre("consistency_unavailable", "few_runs", "short_cooldown",
                                         "software_gpu"));
  }
}

TEST(Metrics, ComeFromTheRunsTimesMemoryAndEnergy) {
  const v1::ResultRow row = OnlyRow(PlayWith(SampleCampaign(1), [](auto&, v1::Report& report) {
    report.mutable_model()->set_load_ms(300);
    for (v1::Run& run : *report.mutable_runs()) {
      run.add_token_times_ms(20);
      for (int gap = 1; gap <= 100; ++gap) {
        run.add_token_times_ms(*run.token_times_ms().rbegin() + gap);
      }
      run.set_heap_bytes(1000);
      run.set_gpu_buffer_bytes(500);
      run.set_energy_j(64);
    }
  }));
  EXPECT_THAT((std::array{row.ttft_ms(), row.inter_token_p50_ms(), row.inter_token_p95_ms(),
                          row.inter_token_p99_ms(), row.load_ms(), row.energy_per_token_j()}),
              ElementsAre(20, 50, 95, 99, 300, 0.5));
  EXPECT_EQ(row.peak_memory_bytes(), 1500);
  EXPECT_FALSE(OnlyRow(PlayPlain(SampleCampaign(1))).has_energy_per_token_j());
}

TEST(Metrics, AWebGpuFigureNeedsProof) {
  const std::vector<std::function<void(v1::Report&)>> gaps = {
      [](v1::Report& report) { report.mutable_environment()->clear_adapter(); },
      [](v1::Report& report) {
        report.mutable_environment()->mutable_adapter()->set_software(true);
      },
      [](v1::Report& report) { report.mutable_model()->set_gpu_layers(0); },
      [](v1::Report& report) { report.mutable_runs(3)->set_gpu_submissions(0); }};
  for (const auto& gap : gaps) {
    const Records records = PlayWith(SampleCampaign(1, "consistency = false", "webgpu"),
                                     [&](auto&, v1::Report& report) { gap(report); });
    EXPECT_TRUE(std::ranges::none_of(records, &v1::RunRecord::has_decode_tok_s));
    EXPECT_THAT(OnlyRow(records).error_causes(), ElementsAre("gpu_unsupported"));
  }
}

}  // namespace
}  // namespace paddock
