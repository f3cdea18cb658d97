#include "coordinator/cli/commands/bench_options.h"

#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <filesystem>

#include "coordinator/campaign/spec/limits.h"
#include "coordinator/campaign/spec/settings.h"
#include "proto/base/error.h"

namespace paddock {
namespace {

using Numbers = std::vector<std::uint32_t>;

// What a workload has of a test that is turned off.
constexpr std::uint32_t kTokenOrTwo = 2;

// `item` is N, FIRST-LAST, FIRST-LAST+STEP or FIRST-LAST*FACTOR. Returns whether it is in bounds.
bool AddNumbers(const std::string& item, std::uint32_t least, std::uint32_t most,
                Numbers& numbers) {
  static const RE2 kItem(R"(\s*(\d{1,7})(?:-(\d{1,7})(?:([+*])(\d{1,7}))?)?\s*)");
  std::uint64_t next = 0;
  std::string end;
  std::string sign;
  std::string by;
  if (!RE2::FullMatch(item, kItem, &next, &end, &sign, &by)) return false;
  const std::uint64_t last = end.empty() ? next : std::stoul(end);
  const std::uint64_t step = by.empty() ? 1 : std::stoul(by);
  if (next < least || last > most || last < next) return false;
  for (; next <= last; next = sign == "*" ? next * step : next + step) {
    if (numbers.size() == kMaxWorkloads) return false;
    numbers.push_back(next);
  }
  return true;
}

Numbers NumbersOf(const Invocation& call, const std::string& option, std::uint32_t least,
                  std::uint32_t most) {
  Numbers numbers;
  for (const std::string& item : call.Items(option)) {
    if (AddNumbers(item, least, most, numbers)) continue;
    throw Error(
        ErrorCode::kInvalidArgument,
        fmt::format("{} takes up to {} whole numbers from {} to {}, such as 16,32 or 16-128*2",
                    option, kMaxWorkloads, least, most));
  }
  return numbers;
}

// llama-bench has a test for each -p and each -n. A workload here makes one of each, so the two
// lists go side by side.
std::string WorkloadTables(const Invocation& call) {
  Numbers prompts = NumbersOf(call, "--n-prompt", 0, kMaxContextTokens);
  Numbers budgets = NumbersOf(call, "--n-gen", 0, kMaxGeneratedTokens);
  for (Numbers* list : {&prompts, &budgets}) {
    std::erase(*list, 0);
    if (std::ranges::count(*list, 1) > 0) {
      throw Error(ErrorCode::kInvalidArgument, "-p and -n take 0, or 2 and more, but not 1");
    }
  }
  const std::size_t count = std::max(prompts.size(), budgets.size());
  if (count == 0)
    throw Error(ErrorCode::kInvalidArgument, "-p 0 with -n 0 leaves nothing to measure");
  prompts.resize(count);
  budgets.resize(count);
  std::string tables;
  for (const std::uint32_t depth : NumbersOf(call, "--n-depth", 0, kMaxContextTokens)) {
    for (std::size_t index = 0; index < count; ++index) {
      std::vector<std::string> name;
      if (prompts[index] > 0) name.push_back(fmt::format("pp{}", prompts[index]));
      if (budgets[index] > 0) name.push_back(fmt::format("tg{}", budgets[index]));
      if (depth > 0) name.push_back(fmt::format("@d{}", depth));
      tables += fmt::format(
          "[[workload]]\nname = \"{}\"\nprompt_tokens = {}\nmax_tokens = {}\ndepth = {}\n",
          fmt::join(name, " "), std::max(prompts[index], kTokenOrTwo),
          std::max(budgets[index], kTokenOrTwo), depth);
    }
  }
  return tables;
}

std::vector<std::string> SplitLists(const std::vector<std::string>& lists) {
  std::vector<std::string> words;
  for (const std::string& list : lists) {
    // A file's own name may have a comma.
    if (std::error_code ignored; std::filesystem::exists(list, ignored)) {
      words.push_back(list);
    } else {
      for (const auto word : absl::StrSplit(list, ',')) words.emplace_back(word);
    }
  }
  return words;
}

}  // namespace

std::vector<Parameter> BenchParameters() {
  const auto list = [](const char* letter, const char* name, const char* about,
                       const char* usual = "") {
    return Parameter{.name = name,
                     .about = about,
                     .value = "LIST",
                     .usual = usual,
                     .repeats = true,
                     .letter = letter};
  };
  return {{.name = "MODEL",
           .about = "A model's file, hf:OWNER/REPO:QUANT or synthetic:SHAPE/QUANT",
           .repeats = true},
          list("-m", "--model", "The same"),
          list("-p", "--n-prompt", "Tokens of prompt", "64"),
          list("-n", "--n-gen", "Tokens to generate", "32"),
          list("-d", "--n-depth", "Tokens in the context beforehand", "0"),
          list("-t", "--threads", "CPU threads (default: as many as help)"),
          {.name = "--repetitions",
           .about = "Rounds (default: until each figure is within 5%, or time is up)",
           .value = "N",
           .letter = "-r"},
          list("", "--backend", "webgpu or cpu (default: the device's best)"),
          list("", "--browser", "Such as chromium or firefox (default: the device's usual one)"),
          list("", "--engine", "Such as llama.cpp or native"),
          list("", "--variant", "Such as simd or jspi"),
          list("-fa", "--flash-attn", "on, off or auto"),
          list("-b", "--batch-size", "Tokens of prompt in one call (default: 2048)"),
          list("-ub", "--ubatch-size", "Tokens of prompt in one graph (default: 512)"),
          list("-ctk", "--cache-type-k", "Such as f16 or q8_0"),
          list("-ctv", "--cache-type-v", "Such as f16 or q8_0"),
          list("-ngl", "--n-gpu-layers", "Layers on the GPU (default: all)"),
          SetOption(),
          FormatOption()};
}

v1::CampaignFile BenchCampaign(const Invocation& call) {
  std::vector<std::string> models = SplitLists(call.Texts("MODEL"));
  for (std::string& model : SplitLists(call.Texts("--model"))) models.push_back(std::move(model));
  if (models.empty()) {
    throw Error(ErrorCode::kInvalidArgument, "name a model, as in `paddock bench model.gguf`");
  }
  v1::CampaignFile file;
  file.set_name("bench");
  file.set_content(R"(rounds = "auto"
cooldown = "auto"
consistency_tokens = 64
)" + WorkloadTables(call));
  file.add_overrides("model=" + TomlList(models));
  for (const char* key : {"backend", "browser", "engine", "variant"}) {
    const std::vector<std::string> words = SplitLists(call.Texts(fmt::format("--{}", key)));
    if (!words.empty()) file.add_overrides(fmt::format("{}={}", key, TomlList(words)));
  }
  for (const char* name : {"flash-attn", "batch-size", "ubatch-size", "cache-type-k",
                           "cache-type-v", "n-gpu-layers"}) {
    const std::vector<std::string> words = call.Items(fmt::format("--{}", name));
    if (!words.empty()) file.add_overrides(fmt::format("options.{}={}", name, TomlList(words)));
  }
  if (call.Has("--threads")) {
    file.add_overrides(
        fmt::format("threads=[{}]", fmt::join(NumbersOf(call, "--threads", 1, kMaxThreads), ",")));
  }
  if (call.Has("--repetitions")) {
    file.add_overrides(fmt::format("rounds={}", call.Number("--repetitions", 1, kMaxRounds)));
  }
  for (const std::string& text : call.Texts("--set")) file.add_overrides(text);
  return file;
}

void DropUnwantedFigures(v1::ResultRow& row) {
  if (row.workload().starts_with("tg")) {
    row.clear_prefill_tok_s();
    row.clear_prefill_spread();
  } else if (row.workload().starts_with("pp") && !absl::StrContains(row.workload(), "tg")) {
    row.clear_decode_tok_s();
    row.clear_spread();
  }
}

}  // namespace paddock
