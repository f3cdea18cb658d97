// What a row says of what ran.
#include "coordinator/cli/views/results_view.h"
#include "proto/base/output_format.h"
#include "tests/coordinator/noisy_campaign.h"

namespace paddock {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

Records OnGpu(const std::function<void(const Job&, v1::Report&)>& change) {
  return PlayWith(SampleCampaign(1, "", "webgpu"), change);
}

TEST(Labels, KeepRowsApartByFlashAttentionAndByWhatFellBackToTheCpu) {
  const auto rows = RowsOf(OnGpu([](const Job& job, v1::Report& report) {
    report.mutable_model()->set_flash_attention(job.round > 2);
    report.mutable_model()->set_knows_cpu_operations(true);
    if (job.round > 4) report.mutable_model()->add_cpu_operations("SSM_SCAN");
  }));
  std::set<std::string> labels;
  for (const v1::ResultRow& row : rows) {
    labels.insert(row.subject().flash_attention() + " " + row.subject().cpu_operations());
    EXPECT_EQ(std::ranges::count(row.flags(), "cpu_fallback") > 0,
              row.subject().cpu_operations() != "none");
  }
  EXPECT_THAT(labels, ElementsAre("off none", "on SSM_SCAN", "on none"));
  EXPECT_THAT(RenderResults(rows, Format::kTable),
              testing::AllOf(HasSubstr("flash attention off"), HasSubstr("on the CPU: SSM_SCAN")));
}

TEST(Labels, AModelWithOnlyItsOutputLayerOnTheGpuFails) {
  const v1::ResultRow row = OnlyRow(OnGpu([](const Job&, v1::Report& report) {
    report.mutable_model()->set_layers(31);
    report.mutable_model()->set_gpu_layers(1);
  }));
  EXPECT_FALSE(row.has_decode_tok_s());
  EXPECT_THAT(row.error_causes(), ElementsAre("gpu_unsupported"));
}

TEST(Labels, FlagARowThatTheBrowsersTimerBounds) {
  const auto row_with = [](double empty_wait_ms, double rate) {
    return OnlyRow(OnGpu([&](const Job& job, v1::Report& report) {
      if (job.pass == Pass::kTimed) report = ReportAt(rate);
      report.mutable_model()->set_empty_wait_ms(empty_wait_ms);
      for (v1::Run& run : *report.mutable_runs()) run.set_gpu_waits(13 * 128);
    }));
  };
  EXPECT_THAT(row_with(100, 0.75).flags(), Contains("wait_bound"));
  EXPECT_EQ(row_with(100, 0.75).empty_wait_ms(), 100);
  EXPECT_THAT(row_with(100, 0.05).flags(), Not(Contains("wait_bound")));
  EXPECT_THAT(row_with(0.5, 100).flags(), Not(Contains("wait_bound")));
}

TEST(Labels, FlagARowThatTheHostBoundsByItsMedianShare) {
  const auto row_with = [](double first_gpu_ms, double gpu_ms) {
    return OnlyRow(OnGpu([&](const Job& job, v1::Report& report) {
      for (int run = 1; run <= report.runs_size(); ++run) {
        v1::TokenSplit& split = *report.mutable_model()->add_token_splits();
        split.set_run(run);
        split.set_page_ms(3);
        split.set_round_trip_ms(1);
        split.set_gpu_ms(job.round == 1 ? first_gpu_ms : gpu_ms);
      }
    }));
  };
  const v1::ResultRow bound = row_with(12, 1);
  EXPECT_THAT(bound.flags(), Contains("host_bound"));
  EXPECT_THAT(RenderResults({bound}, Format::kTable), HasSubstr(" 60/20/20% "));
  EXPECT_EQ(row_with(1, 12).gpu_share(), 0.75);
  EXPECT_THAT(row_with(1, 12).flags(), Not(Contains("host_bound")));
  const v1::ResultRow unknown = row_with(-1, std::numeric_limits<double>::quiet_NaN());
  EXPECT_FALSE(unknown.has_gpu_share() || unknown.has_page_share());
  EXPECT_THAT(unknown.flags(), Not(Contains("host_bound")));
}

TEST(Labels, GiveSharesThatAddUpThoughTheirMediansDont) {
  const v1::ResultRow row = OnlyRow(OnGpu([](const Job&, v1::Report& report) {
    for (int run = 2; run <= 4; ++run) {
      v1::TokenSplit& split = *report.mutable_model()->add_token_splits();
      split.set_run(run);
      split.set_page_ms(run == 2 ? 3 : 1);
      split.set_round_trip_ms(run == 3 ? 3 : 1);
      split.set_gpu_ms(run == 4 ? 3 : 1);
    }
  }));
  EXPECT_THAT(RenderResults({row}, Format::kTable), HasSubstr(" 40/40/20% "));
}

TEST(Labels, NameTheOverridesThatARowNeededAndNotAllThatItWasGiven) {
  const auto needed = [](const std::function<void(v1::PageEnvironment&)>& stock) {
    const v1::ResultRow row = OnlyRow(OnGpu([&](const Job&, v1::Report& report) {
      report.mutable_browser()->add_gpu_overrides("blocklist");
      report.mutable_browser()->add_gpu_overrides("f16");
      report.mutable_environment()->mutable_adapter()->add_features("shader-f16");
      stock(*report.mutable_stock_environment() = report.environment());
    }));
    EXPECT_EQ(std::ranges::count(row.flags(), "gpu_overrides") > 0,
              row.subject().gpu_overrides() != "none");
    return row.subject().gpu_overrides();
  };
  EXPECT_EQ(needed([](auto&) {}), "none");
  EXPECT_EQ(needed([](auto& stock) { stock.mutable_adapter()->clear_features(); }), "f16");
  EXPECT_EQ(needed([](auto& stock) { stock.clear_adapter(); }), "blocklist");
}

TEST(Labels, AStockBrowserHasNoOverrides) {
  const v1::Campaign campaign = SampleCampaign(1, "stock_browser = true", "webgpu");
  const v1::ResultRow stock = OnlyRow(PlayWith(campaign, [](const Job&, v1::Report& report) {
    *report.mutable_stock_environment() = report.environment();
  }));
  EXPECT_EQ(stock.subject().gpu_overrides(), "none");
}

TEST(Labels, NameTheEnergyMeterAndNeverMixTwo) {
  const auto row_with = [](const char* second_source) {
    const auto reporter = [&](const LabDevice& device, const Job&) {
      v1::Report report = SampleReport();
      report.set_energy_source(device.id == 1 ? "RAPL: 1 CPU package, all processes"
                                              : second_source);
      for (v1::Run& run : *report.mutable_runs()) run.set_energy_j(128);
      return report;
    };
    return OnlyRow(Play(SampleCampaign(1), reporter, {SampleDevice(1), SampleDevice(2)}));
  };
  EXPECT_EQ(row_with("RAPL: 1 CPU package, all processes").energy_meter(), "cpu_package");
  EXPECT_FALSE(row_with("NVML: the GPU's board, all processes").has_energy_per_token_j());
}

TEST(Labels, ListEachSystemAndDriverInOneRow) {
  const v1::ResultRow row =
      OnlyRow(PlayWith(SampleCampaign(1), [](const Job& job, v1::Report& report) {
        report.set_system_version(job.round < 3 ? "Debian 13" : "Debian 12");
        if (job.round == 2) report.set_driver_version("Mesa 25.0.7");
      }));
  EXPECT_THAT(row.system_versions(), ElementsAre("Debian 12", "Debian 13"));
  EXPECT_THAT(row.driver_versions(), ElementsAre("Mesa 25.0.7"));
}

TEST(Labels, HighSpreadLooksAtPrefillToo) {
  const v1::ResultRow row =
      OnlyRow(PlayWith(SampleCampaign(1), [](const Job& job, v1::Report& report) {
        for (v1::Run& run : *report.mutable_runs())
          run.set_t_p_eval_ms(job.round % 2 == 0 ? 20 : 25);
      }));
  EXPECT_THAT(row.flags(), ElementsAre("high_spread"));
  EXPECT_EQ(row.spread(), 0);
  EXPECT_NEAR(row.prefill_spread(), 100.0 / 450, 1e-9);
}

TEST(Labels, AnImpossibleRunIsFlaggedOnItsOwnRowAndMakesNoOther) {
  const auto rows = ResultRows(Gathered(ImportedFixture("phantom-warm-row.jsonl")));
  ASSERT_EQ(rows.size(), 1);
  EXPECT_EQ(rows[0].regime(), "cold");
  EXPECT_EQ(rows[0].decode_tok_s(), 51);
  EXPECT_THAT(rows[0].flags(), Contains("invalid_run"));
}

TEST(Labels, JobsThatAreMissingAreFlaggedInEveryRegime) {
  Records records = PlayWith(SampleCampaign(1), [](const Job&, v1::Report&) {});
  v1::RunRecord missing = records.back();
  missing.set_status("not_run");
  missing.set_regime("unknown");
  Exclude("cancelled", missing);
  missing.add_flags("cut_short");
  records.push_back(missing);
  for (const char* regime : {"warm", "cold"}) {
    EXPECT_THAT(RowsOf(records, regime).at(0).flags(), Contains("cut_short"));
  }
}

TEST(Labels, FlagWorkPastTheTrainedContext) {
  const auto flags_for = [](std::uint32_t trained) {
    v1::Campaign campaign = SampleCampaign(1);
    campaign.mutable_models(0)->mutable_facts()->set_trained_context_tokens(trained);
    return OnlyRow(PlayWith(campaign, [](const Job&, v1::Report&) {})).flags();
  };
  EXPECT_THAT(flags_for(136), ElementsAre("past_context"));
  EXPECT_THAT(flags_for(137), testing::IsEmpty());
}

TEST(Labels, ATableNamesWhatItsArmsShareAndGivesRoundsForEachDevice) {
  const Records records = Play(SampleCampaign(1, "rounds = 2"),
                               [](const LabDevice&, const Job&) { return SampleReport(); },
                               {SampleDevice(1), SampleDevice(2), SampleDevice(3)});
  const std::string table = RenderResults(RowsOf(records), Format::kTable);
  EXPECT_THAT(table, HasSubstr("| A.gguf | 1 CPU thread |"));
  EXPECT_THAT(table, testing::ContainsRegex("0\\.0% +2 +3 devices"));
}

TEST(ImportedRuns, KeepTheirDecodeRateWithNoPrefillOrAShortGeneration) {
  const v1::ResultRow no_prefill = RowsOf(ImportedFixture("zero-prefill.jsonl"), "cold").at(0);
  EXPECT_EQ(no_prefill.decode_tok_s(), 51);
  EXPECT_FALSE(no_prefill.has_prefill_tok_s());

  const v1::ResultRow short_one = RowsOf(ImportedFixture("short-generation.jsonl"), "cold").at(0);
  EXPECT_EQ(short_one.decode_tok_s(), 51);
  EXPECT_THAT(short_one.flags(), Contains("short_generation"));
}

}  // namespace
}  // namespace paddock
