#include "coordinator/import/llama_bench.h"

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <set>

#include "coordinator/campaign/spec/host_arms.h"
#include "coordinator/import/class_name.h"
#include "coordinator/import/objects/lenient_object.h"
#include "coordinator/import/run_record.h"
#include "coordinator/import/timed_test.h"
#include "coordinator/models/formats/formats.h"
#include "coordinator/results/records/rules.h"
#include "coordinator/results/run_kinds.h"
#include "proto/base/joined.h"

namespace paddock {
namespace {

using Names = std::vector<std::string>;

// Before there was `backends`, each was a flag. `gpu_blas` is set along with any other GPU's.
constexpr std::array kBackendFlags = {"cuda", "opencl", "vulkan",   "kompute", "metal",
                                      "sycl", "rpc",    "gpu_blas", "blas"};

// One spelling for what JSON, CSV and a spreadsheet each write their own way. Empty where absent.
std::string ValueOf(const LenientObject& test, const char* key) {
  static const RE2 kNumber(R"(-?\d{1,9}([.,]\d+)?([eE][-+]\d+)?)");
  std::string text = test.Text(key);
  if (absl::EqualsIgnoreCase(text, "true")) return "1";
  if (absl::EqualsIgnoreCase(text, "false")) return "0";
  double number = 0;
  if (!RE2::FullMatch(text, kNumber) ||
      !absl::SimpleAtod(absl::StrReplaceAll(text, {{",", "."}}), &number))
    return text;
  return fmt::format("{}", number);
}

// Where `char` is signed, llama-bench's JSON has U+FFFF and an "f" for each byte past ASCII. Its
// CSV has the byte, and the two must give one name.
std::string AsciiText(const LenientObject& test, const char* key) {
  std::string text = absl::StrReplaceAll(test.Text(key), {{"\uFFFF"
                                                           "f",
                                                           "?"}});
  std::ranges::replace_if(text, std::not_fn(absl::ascii_isascii), '?');
  return text;
}

Names BackendsOf(const LenientObject& test) {
  Names backends;
  for (const auto name : absl::StrSplit(test.Text("backends"), ',', absl::SkipWhitespace())) {
    const std::string backend = absl::AsciiStrToLower(absl::StripAsciiWhitespace(name));
    backends.push_back(backend == "mtl" ? "metal" : backend);
  }
  for (const std::string flag : kBackendFlags) {
    if (ValueOf(test, flag.c_str()) == "1" && (flag != "gpu_blas" || backends.empty())) {
      backends.emplace_back(flag);
    }
  }
  if (backends.empty() && test.Find("blas")) backends.emplace_back("cpu");
  return backends;
}

std::string FlashAttentionOf(const LenientObject& test) {
  static const std::map<std::string, std::string> kWords = {
      {"0", "off"}, {"1", "on"}, {"-1", "auto"}};
  const std::string value = ValueOf(test, "flash_attn");
  return kWords.contains(value) ? kWords.at(value) : value;
}

// Any field that we don't know is taken for one, since most versions have added some.
bool IsSetting(const std::string& key) {
  static const RE2 kField("[a-z][a-z0-9_]*");
  static const RE2 kOthers(
      "(build|model|avg|stddev|samples)_.*|[cg]pu_info|backends|test|test_time|"
      "n_(prompt|gen|depth|threads|gpu_layers)|flash_attn");
  return RE2::FullMatch(key, kField) && !RE2::FullMatch(key, kOthers) &&
         std::ranges::count(kBackendFlags, key) == 0;
}

// Threads, layers and flash attention, whose defaults vary, and all others that are not as usual.
std::string SettingsOf(const LenientObject& test) {
  // The rest are usually 0.
  static const std::map<std::string, std::string> kUsual = {
      {"cpu_mask", "0x0"},   {"devices", "auto"},     {"f16_kv", "1"},
      {"lazy_mode", "auto"}, {"load_mode", "auto"},   {"mul_mat_q", "1"},
      {"n_batch", "2048"},   {"n_ubatch", "512"},     {"poll", "50"},
      {"repack", "1"},       {"split_mode", "layer"}, {"tensor_buft_overrides", "none"},
      {"type_k", "f16"},     {"type_v", "f16"},       {"use_mmap", "1"}};
  Names settings;
  const auto add = [&](const std::string& name, const std::string& value) {
    if (!value.empty()) settings.push_back(name + '=' + value);
  };
  add("threads", ValueOf(test, "n_threads"));
  add("ngl", ValueOf(test, "n_gpu_layers"));
  add("fa", FlashAttentionOf(test));
  for (const auto& [key, json] : test.json.items()) {
    if (!IsSetting(key) || json.is_structured()) continue;
    const std::string value = ValueOf(test, key.c_str());
    if (value != (kUsual.contains(key) ? kUsual.at(key) : "0")) add(key, value);
  }
  return absl::StrJoin(settings, ",");
}

void DescribeTestedModel(const LenientObject& test, v1::Subject& subject) {
  // As in "llama 7B mostly Q4_K - Medium". It is what the file declares.
  static const RE2 kType(R"(\s((?:[IT]?Q\d|B?F\d+\b|F8_|[A-Z]{2}FP\d).*))");
  subject.set_model(AsciiText(test, "model_filename"));
  if (const ModelFormat* format = FindFormat(subject.model()))
    subject.set_format(std::string(format->names().id));
  RE2::PartialMatch(test.Text("model_type"), kType, subject.mutable_quant_tag());
  const auto size = test.Find("model_size");
  if (!size || size->Number() == 0) return;
  subject.set_model_bytes(size->Count(0x1p63));
  if (const auto weights = test.Positive("model_n_params")) {
    subject.set_bits_per_weight(8 * size->Number() / *weights);
  }
}

// As llama.cpp names its own builds.
std::string BuildOf(const LenientObject& test) {
  const std::uint32_t number = test.Count("build_number").value_or(0);
  return Joined({number > 0 ? fmt::format("b{}", number) : "", test.Text("build_commit")}, "-");
}

bool MayLeaveWorkToCpu(const LenientObject& test) {
  const auto layers = test.Find("n_gpu_layers");
  return (layers && IsLayerLimit(layers->Number())) ||
         std::ranges::any_of(std::array{"n_cpu_moe", "no_kv_offload", "tensor_buft_overrides",
                                        "fit_target", "fit_min_ctx"},
                             [&](const char* key) {
                               const std::string value = ValueOf(test, key);
                               return !value.empty() && value != "0" && value != "none";
                             });
}

// `backends` is what was built in, and `gpu_info` what was found. Before there was `backends`,
// `gpu_info` was empty for most GPUs.
void DescribeBackend(const LenientObject& test, const Names& backends, v1::RunRecord& run) {
  static const std::set<std::string> kOnCpu = {"amx", "blas", "cpu", "zdnn", "zendnn"};
  const auto gpu =
      std::ranges::find_if(backends, [](auto& name) { return !kOnCpu.contains(name); });
  const bool asked = gpu != backends.end() && test.Text("devices") != "none";
  const bool found = test.Find("gpu_info").has_value();
  RaiseIf(asked && !found, flag::kGpuUnproven, run);
  v1::Subject& subject = *run.mutable_subject();
  if (asked && (found || !test.Find("backends"))) {
    subject.set_backend(*gpu);
    // Even with no layers there, the GPU does much of a prompt's work.
    RaiseIf(MayLeaveWorkToCpu(test), flag::kPartialOffload, run);
  } else if (!backends.empty()) {
    subject.set_backend("cpu");
    if (const auto threads = test.Count("n_threads")) subject.set_threads(*threads);
  }
}

// No computer is named. Where its chips aren't either, only one build on one day is taken for one.
void DescribeMachine(const LenientObject& test, v1::RunRecord& run) {
  static const RE2 kNoChip("(.*, )?CPU");
  const std::string cpu = AsciiText(test, "cpu_info");
  const std::string gpu = ClassPart(AsciiText(test, "gpu_info"));
  const bool no_chip = RE2::FullMatch(cpu, kNoChip) || ClassPart(cpu).empty();
  const bool no_gpu = gpu.empty() && run.subject().backend() != "cpu";
  std::string unit;
  if (no_chip || no_gpu) {
    const auto day = std::chrono::floor<std::chrono::days>(FromProto(run.started_at()));
    unit = UnitPart({run.subject().engine_version(), day.time_since_epoch().count()});
    RaiseIf(true, flag::kVagueClass, run);
  }
  run.set_device("unnamed");
  run.set_device_class(
      Joined({no_chip ? "unknown-chip" : ClassPart(cpu), no_gpu ? "unknown-gpu" : gpu, unit}, "/"));
}

void SetFigures(const LenientObject& test, v1::RunRecord& run) {
  // The mean time is left out: the mean rate is not the tokens over it.
  const TimedTest row = {.prompt = test.Count("n_prompt").value_or(0),
                         .generated = test.Count("n_gen").value_or(0),
                         .rate = test.Positive("avg_ts")};
  if (row.prompt == 0 && row.generated == 0) {
    test.place.Refuse("`n_prompt` and `n_gen` are both 0, so this is no test");
  }
  NameTestWorkload(row.prompt, row.generated, test.Count("n_depth").value_or(0), run);
  SetTestFigures(row, run);
  RaiseIf(row.generated == 0, flag::kPrefillOnly, run);
  if (Has(flag::kCombinedTest, run)) {
    if (const auto time = test.Positive("avg_ns")) run.set_wall_time_ms(*time / 1e6);
    return;
  }
  RaiseIf(row.rate && test.Positive("stddev_ts").value_or(0) > kHighSpreadDeviation * *row.rate,
          flag::kHighSpread, run);
}

}  // namespace

bool IsLlamaBenchTest(const nlohmann::json& object) {
  return !IsRunRecord(object) && (object.contains("avg_ts") || object.contains("model_filename"));
}

v1::RunRecord LlamaBenchRun(const nlohmann::json& object, const Place& place) {
  const LenientObject test = {.json = object, .place = place};
  for (const char* key : {"model_filename", "n_prompt", "n_gen", "avg_ts"}) {
    if (test.Find(key)) continue;
    place.Refuse(fmt::format("`{}` is missing, and a test of llama-bench needs it", key));
  }
  v1::RunRecord run;
  run.set_status(WireName(RunStatus::kOk));
  if (const auto time = test.Find("test_time")) *run.mutable_started_at() = ToProto(time->Time());
  v1::Subject& subject = *run.mutable_subject();
  subject.set_engine("llama.cpp");
  subject.set_engine_version(BuildOf(test));
  subject.set_browser(kNoBrowser);
  // With "auto", it doesn't say which it chose.
  if (const std::string state = FlashAttentionOf(test); state == "on" || state == "off") {
    subject.set_flash_attention(state);
  }
  DescribeTestedModel(test, subject);
  const Names backends = BackendsOf(test);
  DescribeBackend(test, backends, run);
  DescribeMachine(test, run);
  // Two paths that have lost letters may be two models', so each such test has a row of its own.
  const std::string own_row =
      absl::StrContains(subject.model(), '?') ? std::to_string(run.started_at().seconds()) : "";
  run.set_arm(Joined({subject.model(), absl::StrJoin(backends, "+"), SettingsOf(test),
                      subject.engine_version(), own_row},
                     "/"));
  SetFigures(test, run);
  CompleteImported(run, place);
  return run;
}

}  // namespace paddock
