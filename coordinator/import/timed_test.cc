#include "coordinator/import/timed_test.h"

#include <fmt/core.h>

#include "coordinator/results/records/rules.h"

namespace paddock {

void NameTestWorkload(std::uint32_t prompt, std::uint32_t generated, std::uint32_t depth,
                      v1::RunRecord& run) {
  const auto part = [](const char* prefix, std::uint32_t tokens) {
    return tokens > 0 ? fmt::format("{}{}", prefix, tokens) : "";
  };
  const std::string sizes = part("pp", prompt) + part(prompt > 0 ? "+tg" : "tg", generated);
  run.set_workload((sizes.empty() ? "llama-bench" : sizes) + part("@d", depth));
  if (generated > 0) run.mutable_subject()->set_max_tokens(generated);
}

void SetTestFigures(const TimedTest& test, v1::RunRecord& run) {
  if (test.prompt > 0 && test.generated > 0) {
    // Its rate is all its tokens over all its time, which is neither of ours.
    RaiseIf(true, flag::kCombinedTest, run);
    Exclude(flag::kCombinedTest.name, run);
  } else if (test.rate && test.prompt > 0) {
    run.set_prefill_tok_s(*test.rate);
    run.set_n_p_eval(test.prompt);
    if (test.nanoseconds) run.set_t_p_eval_ms(*test.nanoseconds / 1e6);
  } else if (test.rate && test.generated > 0) {
    run.set_decode_tok_s(*test.rate);
    run.set_n_eval(test.generated);
    if (test.nanoseconds) run.set_t_eval_ms(*test.nanoseconds / 1e6);
  }
}

}  // namespace paddock
