// The fixtures are real output of llama-bench. The other tests are made up, in the shapes of its
// versions.
#include <nlohmann/json.hpp>
#include <set>

#include "coordinator/results/records/rules.h"
#include "coordinator/results/table/result_table.h"
#include "proto/base/files.h"
#include "tests/coordinator/record_reading.h"
#include "tests/support/fixtures.h"

namespace paddock {
namespace {

using Json = nlohmann::json;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

std::string Real(const std::string& ending) {
  return ReadFile(Fixture("import/llama-bench" + ending));
}

// A good test with a JSON merge patch applied, in which null removes a field.
std::string Line(const std::string& patch = "") {
  Json test = Json::parse(R"({"build_commit": "abc1234", "build_number": 7000,
    "cpu_info": "Intel(R) Core(TM) i9-14900K", "gpu_info": "NVIDIA GeForce RTX 4090",
    "backends": "CUDA", "model_filename": "m.gguf", "model_type": "llama 1B Q4_K - Medium",
    "model_size": 600000000, "model_n_params": 1000000000, "n_batch": 2048, "n_threads": 8,
    "type_k": "f16", "type_v": "f16", "n_gpu_layers": 99, "flash_attn": true, "use_mmap": true,
    "n_prompt": 0, "n_gen": 128, "n_depth": 0, "test_time": "2026-01-01T00:00:00Z",
    "avg_ts": 60, "stddev_ts": 1})");
  test.merge_patch(Json::parse("{" + patch + "}"));
  return test.dump() + "\n";
}

std::vector<v1::RunRecord> Runs(const std::string& bytes) {
  std::vector<v1::RunRecord> runs;
  for (const FileRecord& record : RecordsIn(bytes)) {
    runs.push_back(ReadImportedRuns(record.campaign, record.identity, record.json).at(0));
  }
  ApplyRules(runs);
  return runs;
}

v1::RunRecord RunOf(const std::string& patch) { return Runs(Line(patch)).at(0); }

std::vector<v1::ResultRow> Rows(const std::string& bytes) {
  CampaignResults results;
  for (const v1::RunRecord& run : Runs(bytes)) results.Add(run);
  return ResultRows(results);
}

TEST(LlamaBenchTest, EachKindOfTestGivesOnlyItsOwnRate) {
  const std::vector<v1::RunRecord> runs = Runs(Real(".json"));
  ASSERT_EQ(runs.size(), 6);
  EXPECT_EQ(runs[0].campaign(), "llama-bench");
  EXPECT_EQ(runs[0].workload(), "pp16");
  EXPECT_EQ(runs[0].prefill_tok_s(), 16.701925);
  EXPECT_FALSE(runs[0].has_decode_tok_s());
  EXPECT_THAT(runs[0].flags(), ElementsAre("gpu_unproven", "imported", "prefill_only"));

  EXPECT_EQ(runs[1].workload(), "tg16");
  EXPECT_EQ(runs[1].decode_tok_s(), 15.042914);
  EXPECT_FALSE(runs[1].has_prefill_tok_s());
  EXPECT_TRUE(runs[1].counted());
  EXPECT_EQ(runs[1].regime(), "unknown");
  EXPECT_FALSE(runs[1].has_round() || runs[1].has_position());
  EXPECT_THAT(runs[1].flags(), Contains("high_spread"));
  EXPECT_EQ(runs[1].subject().backend(), "cpu") << "the build has Vulkan, and found no GPU";

  EXPECT_EQ(runs[2].workload(), "pp8+tg8");
  EXPECT_FALSE(runs[2].has_decode_tok_s() || runs[2].has_prefill_tok_s() || runs[2].counted());
  EXPECT_DOUBLE_EQ(runs[2].wall_time_ms(), 1005.657972);
  EXPECT_THAT(Rows(Line(R"("n_prompt": 512)")).at(0).flags(),
              ElementsAre("combined_test", "imported"));
}

TEST(LlamaBenchTest, EveryFormatGivesTheSameRecords) {
  std::string lines;
  for (const Json& test : Json::parse(Real(".json"))) lines += test.dump() + "\n";
  EXPECT_EQ(Understood(Real(".csv")), Understood(Real(".json")));
  EXPECT_EQ(Understood(lines), Understood(Real(".json")));
  EXPECT_EQ(Understood(Real("-accent.csv")), Understood(Real("-accent.jsonl")));
}

TEST(LlamaBenchTest, PathsThatLookAlikeOnceGarbledShareNoRow) {
  const auto runs =
      Runs(Line(R"("model_filename": "甲.gguf")") +
           Line(R"("model_filename": "乙.gguf", "test_time": "2026-01-01T00:00:09Z")"));
  EXPECT_EQ(runs.at(0).subject().model(), runs.at(1).subject().model());
  EXPECT_NE(runs.at(0).arm(), runs.at(1).arm());
}

TEST(LlamaBenchTest, ASettingIsTheSameHoweverItIsSpelled) {
  for (const char* patch :
       {R"("tensor_split": "0,00")", R"("tensor_split": "0E-02")", R"("n_threads": 8.0)",
        R"("n_batch": "2048")", R"("flash_attn": 1)", R"("use_mmap": "TRUE")"}) {
    EXPECT_EQ(Understood(Line(patch)), Understood(Line())) << patch;
  }
}

TEST(LlamaBenchTest, ACombinedTestOfWebgpuBenchIsCalledThatToo) {
  const std::vector<v1::RunRecord> runs = Runs(R"({"status": "done", "filename": "m.gguf",
    "metrics": {"tests": [{"n_prompt": 8, "n_gen": 8, "avg_ts": 20}]}})");
  EXPECT_EQ(runs.at(0).excluded_reason(), "combined_test");
  EXPECT_THAT(runs.at(0).flags(), ElementsAre("combined_test", "imported", "vague_class"));
}

TEST(LlamaBenchTest, TakesOutputThatWasAppendedOrStopped) {
  const std::string json = Real(".json");
  EXPECT_EQ(RecordsIn(json.substr(0, json.rfind('}') + 1) + json).size(), 12);
  EXPECT_THAT(RefusalOf(json.substr(0, json.rfind('}'))), HasSubstr("is not JSON"));
  const std::vector<v1::RunRecord> runs =
      Runs(Real(".csv") + "n_gen,n_prompt,avg_ts,model_filename\n32,0,7.5,old.gguf\n");
  EXPECT_EQ(runs.at(6).workload(), "tg32");
  EXPECT_EQ(runs.at(6).decode_tok_s(), 7.5);
}

TEST(LlamaBenchTest, DescribesWhatRan) {
  const v1::RunRecord run = RunOf(R"("type_k": "q8_0", "n_depth": 4096)");
  EXPECT_EQ(run.arm(), "m.gguf/cuda/threads=8,ngl=99,fa=on,type_k=q8_0/b7000-abc1234");
  EXPECT_EQ(run.workload(), "tg128@d4096");
  EXPECT_EQ(run.device_class(), "intel-core-i9-14900k/nvidia-geforce-rtx-4090");
  EXPECT_EQ(run.subject().quant_tag(), "Q4_K - Medium");
  EXPECT_EQ(run.subject().quant(), "");
  EXPECT_EQ(run.subject().bits_per_weight(), 4.8);
  EXPECT_FALSE(run.has_gpu_layers());
  EXPECT_THAT(run.flags(), ElementsAre("imported"));

  EXPECT_EQ(RunOf(R"("flash_attn": -1)").subject().flash_attention(), "");
  EXPECT_EQ(RunOf(R"("backends": "BLAS,MTL")").subject().backend(), "metal");
  EXPECT_EQ(RunOf(R"("devices": "none")").subject().threads(), 8);
  for (const char* patch : {R"("n_gpu_layers": 0)", R"("n_cpu_moe": 4)"}) {
    EXPECT_THAT(RunOf(patch).flags(), Contains("partial_offload")) << patch;
  }
  EXPECT_THAT(RunOf(R"("n_gpu_layers": -1)").flags(), ElementsAre("imported"));
  EXPECT_THAT(RunOf(R"("cpu_info": "龙芯")").device_class(), StartsWith("unknown-chip/nvidia"));
  EXPECT_EQ(RunOf(R"("avg_ts": 0)").excluded_reason(), "invalid_timing");
}

TEST(LlamaBenchTest, WhatDiffersNeverSharesARow) {
  std::string lines = Line() + Line(R"("avg_ts": 62)");
  const std::vector<std::string> patches = {
      R"("n_threads": 4)",     R"("n_gpu_layers": 8)",    R"("n_gpu_layers": -1)",
      R"("n_batch": 512)",     R"("n_ubatch": 256)",      R"("flash_attn": false)",
      R"("flash_attn": -1)",   R"("type_k": "q8_0")",     R"("type_v": "q8_0")",
      R"("n_depth": 512)",     R"("n_gen": 64)",          R"("build_commit": "def5678")",
      R"("build_number": 1)",  R"("backends": "Vulkan")", R"("use_mmap": false)",
      R"("embeddings": true)", R"("still_to_come": 2)",   R"("tensor_split": "1.00/2.00")",
      R"("model_size": 7)",    R"("gpu_info": "Other")",  R"("model_filename": "b/m.gguf")"};
  for (const std::string& patch : patches) lines += Line(patch);
  std::multiset<std::uint32_t> samples;
  for (const v1::ResultRow& row : Rows(lines)) samples.insert(row.n());
  EXPECT_EQ(samples.count(1), patches.size());
  EXPECT_EQ(samples.count(2), 1);
  std::set<std::string> slots;
  for (const FileRecord& record : RecordsIn(lines)) slots.insert(record.slot);
  EXPECT_EQ(slots.size(), patches.size() + 2);
}

TEST(LlamaBenchTest, AnOldBuildHasAFlagForEachBackendAndMayNameNoChip) {
  const std::string old = R"("backends": null, "n_depth": null, "flash_attn": null, "cuda": false,
    "opencl": false, "f16_kv": true, "mul_mat_q": true, "low_vram": false, "tensor_split": "",
    "model_type": "llama 7B mostly Q4_0", "cpu_info": "", "gpu_info": "", "blas": true, )";
  const std::string mac = old + R"("metal": true, "gpu_blas": true)";
  const v1::RunRecord run = RunOf(mac);
  EXPECT_EQ(run.arm(), "m.gguf/metal+blas/threads=8,ngl=99/b7000-abc1234");
  EXPECT_EQ(run.subject().backend(), "metal");
  EXPECT_EQ(run.subject().quant_tag(), "Q4_0");
  EXPECT_THAT(run.flags(), ElementsAre("gpu_unproven", "imported", "vague_class"));
  EXPECT_THAT(run.device_class(), StartsWith("unknown-chip/unknown-gpu/unit-"));
  EXPECT_NE(RunOf(mac + R"(, "test_time": "2026-01-02T00:00:00Z")").device_class(),
            run.device_class());
  EXPECT_EQ(RunOf(old + R"("metal": false, "gpu_blas": false)").subject().backend(), "cpu");
}

TEST(LlamaBenchTest, WhatCantBeTakenSaysWhy) {
  for (const auto& [bytes, message] : std::vector<std::pair<std::string, const char*>>{
           {Real("-table.txt"), "f:2: this is llama-bench's Markdown table"},
           {Real("-table.txt"), "run it with -o jsonl, -o json or -o csv"},
           {"CREATE TABLE IF NOT EXISTS llama_bench (\n", "f:1: this is llama-bench's SQL"},
           {Line() + Line(R"("avg_ts": null)"), "f:2: `avg_ts` is missing"},
           {Line(R"("n_gen": 0)"), "are both 0"},
           {Line(R"("test_time": "1/2/2026 10:00")"), "`test_time` is"}}) {
    EXPECT_THAT(RefusalOf(bytes), HasSubstr(message));
  }
}

}  // namespace
}  // namespace paddock
