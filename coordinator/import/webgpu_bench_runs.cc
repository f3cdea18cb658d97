#include "coordinator/import/webgpu_bench_runs.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <optional>

#include "coordinator/campaign/spec/limits.h"
#include "coordinator/import/objects/lenient_object.h"
#include "coordinator/import/run_record.h"
#include "coordinator/import/timed_test.h"
#include "coordinator/import/webgpu_bench_machine.h"
#include "coordinator/models/formats/formats.h"
#include "coordinator/results/records/rules.h"
#include "coordinator/results/run_kinds.h"
#include "proto/base/joined.h"
#include "proto/base/text.h"
#include "proto/wire/digest.h"

namespace paddock {
namespace {

constexpr std::size_t kTextSampleBytes = 400;
constexpr std::uint32_t kUsualContext = 2048;
constexpr std::size_t kMaxTests = 100;

// The record where it has the key, and otherwise its file's configuration.
LenientObject Configured(const LenientObject& record, const char* key) {
  return record.Find(key) ? record : record.Object(kResultFileKey).Object("benchmarkConfig");
}

std::optional<double> GpuLayers(const LenientObject& record) {
  const auto given = Configured(record, "nGpuLayers").Find("nGpuLayers");
  return given ? std::optional(given->Number()) : std::nullopt;
}

bool IsLimit(double gpu_layers) { return gpu_layers != 0 && IsLayerLimit(gpu_layers); }

void DescribeModel(const LenientObject& record, v1::Subject& subject) {
  const std::string file = record.Text("filename");
  const std::string repository = record.Text("repo");
  subject.set_quant(record.Text("variant"));
  const std::string name =
      file.empty() ? Joined({record.Text("model"), subject.quant()}, ":") : file;
  if (name.empty())
    record.place.Refuse("`filename` and `model` are missing, and a record needs one");
  subject.set_model(repository.empty() ? name : fmt::format("hf:{}/{}", repository, name));
  if (const ModelFormat* format = FindFormat(file))
    subject.set_format(std::string(format->names().id));
  // Its first sizes were whole MB, and later ones are MiB to two places.
  if (const auto size = record.Positive("sizeMB"); size && *size < 1e9) {
    subject.set_model_bytes(std::llround(*size * (*size == std::floor(*size) ? 1e6 : 0x1p20)));
  }
}

void DescribeArm(const LenientObject& record, const WebgpuBenchMachine& machine,
                 v1::RunRecord& run) {
  static const RE2 kVersioned(R"((.+?)-(\d[\d.]*))");
  v1::Subject& subject = *run.mutable_subject();
  DescribeModel(record, subject);
  subject.set_engine("llama.cpp");
  subject.set_engine_version(record.Text("llamaCppCommit"));
  subject.set_build_type(absl::AsciiStrToLower(record.Text("buildType")));
  const std::string browser = absl::AsciiStrToLower(record.Text("browser"));
  subject.set_browser(browser);
  RE2::FullMatch(browser, kVersioned, subject.mutable_browser(), subject.mutable_browser_version());

  std::string layers;
  if (const auto count = GpuLayers(record)) {
    subject.set_backend(*count == 0 ? "cpu" : "webgpu");
    if (IsLimit(*count)) layers = fmt::format("{}-layers", *count);
  }
  // The build is not in the name, since an early failure doesn't know it.
  run.set_arm(
      Joined({subject.model(), Joined({browser, machine.handheld}, "-"),
              Joined({subject.backend(), layers}, "-"),
              subject.engine_version().substr(0, IsHex(subject.engine_version(), 40) ? 7 : 40),
              record.Text("dawnTag")},
             "/"));
  run.set_arm(ValidUtf8(run.arm()));
}

void SetOutcome(const LenientObject& record, v1::RunRecord& run) {
  const std::string status = absl::AsciiStrToLower(record.Text("status"));
  if (status.empty()) record.place.Refuse("`status` is missing, and every record needs it");
  const bool measured = !record.Object("metrics").json.empty();
  run.set_status(WireName(status == "done" && measured ? RunStatus::kOk : RunStatus::kFailed));
  if (StatusOf(run) == RunStatus::kOk) return;
  if (const auto error = record.Find("error")) {
    run.set_error_message(error->json.is_structured() ? error->json.dump() : error->Text());
    // The page's word for its Abort button, which is no abort in wasm.
    if (run.error_message() == "aborted") run.set_error_cause(cause::kCancelled.name);
    return;
  }
  if (measured && status != "error") record.Find("status")->Refuse(R"("done" or "error")");
  run.set_error_message(fmt::format("the record's status is \"{}\", with no {}", status,
                                    measured ? "message" : "message and no metrics"));
}

void JudgeGpu(const LenientObject& record, const WebgpuBenchMachine& machine, v1::RunRecord& run) {
  v1::Subject& subject = *run.mutable_subject();
  const bool ok = StatusOf(run) == RunStatus::kOk;
  // For a page that never started, `false` is only the runner's default.
  if (const auto available = record.Find("webgpuAvailable");
      available && (available->Flag() || ok || !subject.build_type().empty())) {
    subject.set_webgpu_available(available->Flag());
  }
  run.set_gpu_adapter(machine.adapter);
  if (!ok || subject.backend() != "webgpu") return;
  RaiseIf(!subject.has_webgpu_available() && machine.adapter.empty(), flag::kGpuUnproven, run);
  RaiseIf(IsLimit(GpuLayers(record).value_or(0)), flag::kPartialOffload, run);
  RaiseIf(machine.software_gpu, flag::kSoftwareGpu, run);
  if (machine.software_gpu) {
    MarkFailed({.cause = &cause::kGpuUnsupported,
                .message = "WebGPU was asked for, and ran on a software adapter"},
               run);
  }
}

std::optional<std::uint32_t> TokensGenerated(const LenientObject& metrics) {
  if (const auto generated = metrics.Count("n_generated")) return generated;
  // The first token comes from prefill.
  if (const auto evaluated = metrics.Count("n_eval")) return *evaluated + 1;
  return std::nullopt;
}

// A check of a few tokens can show a fault, but it can't show that there is none.
void SetAgreement(const LenientObject& record, v1::RunRecord& run) {
  const LenientObject check = record.Object("consistency");
  const auto given = check.Find("agreement_rate");
  if (!given) return;
  const double rate = given->Number();
  if (const bool fraction = rate >= 0 && rate <= 1; !fraction) given->Refuse("from 0 to 1");
  const std::uint32_t tokens =
      check.Count("n_tokens")
          .value_or(TokensGenerated(record.Object("metrics")).value_or(kFairConsistencyTokens));
  if (tokens == 0 || (tokens < kFewestTellingTokens && rate >= kLeastAgreement)) return;
  run.set_agreement_rate(rate);
  RaiseIf(tokens < kFairConsistencyTokens, flag::kShortConsistency, run);
  if (const auto first = check.Find("first_disagreement"); first && first->Number() >= 0) {
    run.set_first_disagreement(*check.Count("first_disagreement"));
  }
}

// A rate is worked out only where the record has none, and is dropped where its time is zero.
void SetGenerationFigures(const LenientObject& metrics, v1::RunRecord& run) {
  if (const auto count = metrics.Count("n_eval")) run.set_n_eval(*count);
  if (const auto count = metrics.Count("n_p_eval"); count > 0U) run.set_n_p_eval(*count);
  if (const auto time = metrics.Positive("t_eval_ms")) run.set_t_eval_ms(*time);
  if (const auto time = metrics.Positive("t_p_eval_ms")) run.set_t_p_eval_ms(*time);
  const auto rate = [&](const char* key, const char* time_key, std::uint32_t tokens) {
    const auto time = metrics.Positive(time_key);
    if (metrics.Find(time_key) && !time) return std::optional<double>();
    if (!metrics.Find(key) && time && tokens > 0) return std::optional(1e3 * tokens / *time);
    return metrics.Positive(key);
  };
  if (const auto decode = rate("decode_tok_s", "t_eval_ms", run.n_eval())) {
    run.set_decode_tok_s(*decode);
  }
  if (const auto prefill = rate("prefill_tok_s", "t_p_eval_ms", run.n_p_eval())) {
    run.set_prefill_tok_s(*prefill);
  }
  // A rate is then the mean of several repetitions, and a time is that of the first alone.
  const auto repeated = [&](const char* key) {
    const auto samples = metrics.Find(key);
    return samples && samples->json.size() > 1;
  };
  if (repeated("decode_samples")) run.clear_t_eval_ms();
  if (repeated("prefill_samples")) run.clear_t_p_eval_ms();

  const auto tokens = TokensGenerated(metrics);
  const v1::Subject& subject = run.subject();
  if (!tokens ||
      *tokens >= (subject.has_max_tokens() ? subject.max_tokens() : kFewestTellingTokens)) {
    return;
  }
  RaiseIf(true, flag::kShortGeneration, run);
  if (*tokens < kFewestTellingTokens) {
    Exclude("wrong_token_count", run);
    run.clear_decode_tok_s();
  }
}

// For a record with no rows of llama-bench. One that failed may still say which it was to have.
void NameWorkload(const LenientObject& record, v1::RunRecord& run) {
  if (StatusOf(run) != RunStatus::kOk && (record.Find("nPrompt") || record.Find("nGen"))) {
    NameTestWorkload(record.Count("nPrompt").value_or(0), record.Count("nGen").value_or(0),
                     record.Count("nDepth").value_or(0), run);
    return;
  }
  const std::uint32_t budget = Configured(record, "nPredict").Count("nPredict").value_or(0);
  const std::uint32_t context = Configured(record, "nCtx").Count("nCtx").value_or(kUsualContext);
  if (budget > 0) run.mutable_subject()->set_max_tokens(budget);
  run.set_workload(fmt::format("predict{}{}", budget > 0 ? std::to_string(budget) : "",
                               context == kUsualContext ? "" : fmt::format("@c{}", context)));
}

// The mean under `key`, or else that of the samples.
std::optional<double> MeanOf(const LenientObject& row, const char* key, const char* samples_key) {
  const auto samples = row.Find(samples_key);
  if (row.Find(key) || !samples) return row.Positive(key);
  double mean = 0;
  for (const nlohmann::json& sample : samples->json) {
    mean += JsonValue{.json = sample, .key = samples_key, .place = row.place}.Number() /
            static_cast<double>(samples->json.size());
  }
  return std::isfinite(mean) && mean > 0 ? std::optional(mean) : std::nullopt;
}

std::map<std::uint32_t, std::vector<TimedTest>> TestsByDepth(const LenientObject& record) {
  std::map<std::uint32_t, std::vector<TimedTest>> tests;
  const auto rows = record.Object("metrics").Find("tests");
  if (!rows) return tests;
  if (!rows->json.is_array() || rows->json.size() > kMaxTests ||
      !std::ranges::all_of(rows->json, &nlohmann::json::is_object)) {
    rows->Refuse("an array of up to 100 objects");
  }
  for (const nlohmann::json& json : rows->json) {
    const LenientObject row = {.json = json, .place = record.place};
    tests[row.Count("n_depth").value_or(record.Count("nDepth").value_or(0))].push_back(
        {.prompt = row.Count("n_prompt").value_or(0),
         .generated = row.Count("n_gen").value_or(0),
         .rate = MeanOf(row, "avg_ts", "samples_ts"),
         .nanoseconds = MeanOf(row, "avg_ns", "samples_ns")});
  }
  return tests;
}

// One pp and one tg at a depth are one workload, as a campaign's `prompt_tokens` has it.
void AddTestRuns(const v1::RunRecord& common, std::uint32_t depth,
                 const std::vector<TimedTest>& tests, std::vector<v1::RunRecord>& runs) {
  const bool pair = tests.size() == 2 && std::ranges::count(tests, 0U, &TimedTest::prompt) == 1 &&
                    std::ranges::count(tests, 0U, &TimedTest::generated) == 1;
  for (std::size_t first = 0; first < (pair ? 1 : tests.size()); ++first) {
    const TimedTest& one = tests[first];
    const TimedTest& other = pair ? tests[1] : one;
    const std::uint32_t generated = std::max(one.generated, other.generated);
    v1::RunRecord& run = runs.emplace_back(common);
    NameTestWorkload(std::max(one.prompt, other.prompt), generated, depth, run);
    SetTestFigures(one, run);
    SetTestFigures(other, run);
    RaiseIf(generated == 0, flag::kPrefillOnly, run);
  }
}

}  // namespace

std::vector<v1::RunRecord> WebgpuBenchRuns(const nlohmann::json& json, const Place& place) {
  const LenientObject record = {.json = json, .place = place};
  const WebgpuBenchMachine machine = MachineOf(record);
  v1::RunRecord common;
  common.set_device(machine.device);
  common.set_device_class(machine.device_class);
  RaiseIf(machine.vague, flag::kVagueClass, common);
  DescribeArm(record, machine, common);
  SetOutcome(record, common);
  if (const auto time = record.Find("timestamp"))
    *common.mutable_started_at() = ToProto(time->Time());
  if (const auto time = record.Positive("wallTimeMs")) common.set_wall_time_ms(*time);
  common.set_text(ValidUtf8(record.Text("output").substr(0, kTextSampleBytes)));

  std::vector<v1::RunRecord> runs;
  for (const auto& [depth, tests] : TestsByDepth(record)) AddTestRuns(common, depth, tests, runs);
  if (runs.empty()) {
    v1::RunRecord& run = runs.emplace_back(common);
    NameWorkload(record, run);
    if (StatusOf(run) == RunStatus::kOk) SetGenerationFigures(record.Object("metrics"), run);
  }
  for (v1::RunRecord& run : runs) {
    JudgeGpu(record, machine, run);
    CompleteImported(run, place);
    // Where the CPU did the work, it was checked against itself.
    if (StatusOf(run) == RunStatus::kOk && run.subject().backend() != "cpu")
      SetAgreement(record, run);
  }
  return runs;
}

}  // namespace paddock
