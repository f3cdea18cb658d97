#include "coordinator/campaign/spec/engine_options.h"

#include "coordinator/campaign/spec/check_plan.h"
#include "coordinator/cli/views/results_view.h"
#include "coordinator/results/compare/comparison.h"
#include "proto/base/output_format.h"
#include "tests/coordinator/played_campaign.h"

namespace paddock {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::Pair;
using testing::UnorderedElementsAre;

constexpr const char* kOptionsMatrix = "[matrix]\nmodel = 'a.gguf'\n";

v1::EngineManifest Declaring() {
  v1::EngineManifest manifest;
  v1::EngineOption& attention = *manifest.add_options();
  attention.set_name("flash_attn");
  for (const char* choice : {"auto", "on", "off"}) attention.add_choices(choice);
  v1::EngineOption& cache = *manifest.add_options();
  cache.set_name("cache_type_k");
  cache.add_choices("q8_0");
  cache.set_changes_output(true);
  v1::EngineOption& layers = *manifest.add_options();
  layers.set_name("n_gpu_layers");
  layers.set_min(2);
  layers.set_max(9);
  layers.set_gpu_only(true);
  return manifest;
}

v1::Campaign Settled(const std::string& file, const std::vector<std::string>& overrides = {}) {
  ParsedCampaign parsed = ParseCampaign("c.toml", file, {}, {}, {.forced = overrides});
  for (int index = 0; v1::Arm& arm : *parsed.campaign.mutable_arms()) {
    SettleOptions(Declaring(), parsed.arm_places.at(index++).options, parsed.campaign, arm);
  }
  return parsed.campaign;
}

std::vector<std::string> NamesAndOptions(const v1::Campaign& campaign) {
  std::vector<std::string> arms;
  for (const v1::Arm& arm : campaign.arms()) {
    arms.push_back(arm.name() + " has " + SpellOptions(OptionsOf(arm)));
  }
  return arms;
}

Records PlayOptions(const std::string& arms) {
  v1::Campaign campaign = SampleCampaign(1);
  const v1::Campaign parsed = Settled(arms);
  *campaign.mutable_arms() = parsed.arms();
  campaign.set_consistency(false);
  LabDevice device = SampleDevice();
  device.description.add_browsers()->set_name("chrome");
  return Play(campaign, [](const LabDevice&, const Job&) { return ReportAt(100); }, {device});
}

TEST(EngineOptions, AMatrixCrossesThemAndNamesThoseThatVary) {
  EXPECT_THAT(NamesAndOptions(Settled(std::string(kOptionsMatrix) + R"(variant = ["a", "b"]
      [matrix.options]
      Flash-Attn = [true, "OFF "]
      n_gpu_layers = "4")")),
              ElementsAre("a/flash_attn=on has flash_attn=on,n_gpu_layers=4",
                          "a/flash_attn=off has flash_attn=off,n_gpu_layers=4",
                          "b/flash_attn=on has flash_attn=on,n_gpu_layers=4",
                          "b/flash_attn=off has flash_attn=off,n_gpu_layers=4"));
}

TEST(EngineOptions, AnOverrideReachesEveryArm) {
  EXPECT_THAT(
      NamesAndOptions(
          Settled("[[arm]]\nname = 'x'\nmodel = 'a.gguf'", {"options.flash_attn=on,off"})),
      ElementsAre("x/flash_attn=on has flash_attn=on", "x/flash_attn=off has flash_attn=off"));
}

TEST(EngineOptions, AMistakeInAnOverrideNamesIt) {
  EXPECT_THAT(ErrorOf([] { Settled(kOptionsMatrix, {"options.n_gpu_layers=0"}); }).what(),
              testing::StartsWith("--set options.n_gpu_layers: "));
}

TEST(EngineOptions, OneAndZeroAreOnAndOffInTheBaselineToo) {
  const v1::Campaign campaign =
      Settled("baseline = 'flash_attn=0'\n" + std::string(kOptionsMatrix) +
              "variant = ['a', 'b']\noptions.flash_attn = [0, 1]");
  EXPECT_EQ(campaign.baseline(), "flash_attn=off");
  EXPECT_EQ(campaign.arms(1).options().at("flash_attn"), "on");
}

TEST(EngineOptions, WhatCouldNotTakeEffectIsRefused) {
  for (const auto& [lines, words] : {
           std::pair{"options.flash_atn = 'on'",
                     "c.toml:3: llama.cpp has no option `flash_atn`; did"},
           {"options.flash_attn = 'maybe'", "`flash_attn` can't be \"maybe\""},
           {"options.flash_attn = ['on', true]", "lists \"on\" twice"},
           {"options = { flash_attn = 'on', flash-attn = 'off' }", "is set twice"},
           {"options.flash_attn = 'on,off'", "must be a word"},
           {"options.n_gpu_layers = 1", "from 2 to 9"},
           {"options.n_gpu_layers = 2.5", "whole number"},
           {"backend = 'cpu'\noptions.n_gpu_layers = 2", "means nothing on the CPU"},
           {"options = 'on'", "must be a table"},
           {"[options]\nflash_attn = 'on'", "belongs in [matrix.options]"},
           {"[[arm]]\nmodel = 'b.gguf'\noptions.flash_attn = [0, 1]", "put lists in [matrix]"},
       }) {
    const std::string file = std::string(kOptionsMatrix) + lines;
    EXPECT_THAT(ErrorOf([&] { Settled(file); }).what(), HasSubstr(words));
  }
}

TEST(EngineOptions, TheReferenceGetsOnlyThoseThatChangeTheOutput) {
  v1::Campaign campaign =
      Settled(std::string(kOptionsMatrix) +
              "backend = 'cpu'\noptions = { flash_attn = 'off', cache_type_k = 'q8_0' }");
  campaign.mutable_reference_engine()->set_name("llama.cpp");
  *campaign.mutable_reference_engine()->add_builds()->mutable_manifest() = Declaring();
  EXPECT_FALSE(IsReference(campaign, campaign.arms(0)));
  EXPECT_THAT(ReferenceOptions(campaign, campaign.arms(0), {}, Pass::kBuiltInReference),
              ElementsAre(Pair("cache_type_k", "q8_0")));
  EXPECT_THAT(ReferenceOptions(campaign, campaign.arms(0), {}, Pass::kNativeReference),
              ElementsAre(Pair("cache_type_k", "q8_0")));
}

TEST(EngineOptions, OneArmsOptionsAreNotShownAsThoseOfAll) {
  const std::string table = RenderResults(RowsOf(PlayOptions(R"(arm = [
      { name = "plain", model = "a.gguf" },
      { name = "tuned", model = "a.gguf", options = { flash_attn = "off" } }])")),
                                          Format::kTable);
  EXPECT_THAT(table.substr(0, table.find("plain")), Not(HasSubstr("flash_attn")));
  EXPECT_THAT(table, testing::ContainsRegex("tuned[^\n]*flash_attn=off"));
}

std::vector<std::string> PairsIn(const Records& records, const std::string& baseline) {
  std::set<std::string> pairs;
  const CampaignResults results = Gathered(records);
  for (const v1::Comparison& row : Compare(results, results, baseline)) {
    pairs.insert(row.arm() + " with " + row.baseline());
  }
  return {pairs.begin(), pairs.end()};
}

TEST(EngineOptions, ABaselineFindsThePartnerWithTheSameOtherOptions) {
  const Records records = PlayOptions(R"(arm = [
      { name = "a", model = "a.gguf", browser = "chrome" },
      { name = "b", model = "a.gguf", browser = "chromium" },
      { name = "a0", model = "a.gguf", browser = "chrome", options = { flash_attn = 0 } },
      { name = "b0", model = "a.gguf", browser = "chromium", options = { flash_attn = 0 } }])");
  EXPECT_THAT(PairsIn(records, "browser=chrome"), UnorderedElementsAre("b with a", "b0 with a0"));
  EXPECT_THAT(PairsIn(records, "flash_attn=off"), UnorderedElementsAre("a with a0", "b with b0"));
}

}  // namespace
}  // namespace paddock
