#include "engine/generator.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <string>
#include <utility>

#include "engine/log.h"

namespace paddock::engine {
namespace {

using Clock = std::chrono::steady_clock;

double MillisecondsSince(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

uint32_t TokensNeeded(const Workload& workload) {
  if (workload.prompt.empty()) throw std::invalid_argument("the prompt has no tokens");
  if (workload.max_tokens < 2) throw std::invalid_argument("max_tokens must be at least 2");
  const uint64_t tokens = uint64_t{workload.depth} + workload.prompt.size() + workload.max_tokens;
  if (tokens > std::numeric_limits<llama_pos>::max()) {
    throw std::invalid_argument("no context holds " + std::to_string(tokens) + " tokens");
  }
  return static_cast<uint32_t>(tokens);
}

void CheckCount(const std::string& counter, int32_t counted, size_t evaluated) {
  if (std::cmp_equal(counted, evaluated)) return;
  throw std::logic_error("llama.cpp's " + counter + " is " + std::to_string(counted) + " after " +
                         std::to_string(evaluated) + " tokens, so its timings can't be used");
}

}  // namespace

Generator::Generator(const Model& model, Workload workload, int32_t threads)
    : model_(model), workload_(std::move(workload)) {
  llama_context_params params = llama_context_default_params();
  params.n_ctx = TokensNeeded(workload_);
  params.n_threads = threads;
  params.n_threads_batch = threads;
  params.no_perf = false;
  // As llama-bench has it.
  params.swa_full = false;
  // Only a batch's last logits are read. Room for all of them would take hundreds of megabytes.
  params.n_outputs_max = 1;

  ForgetLoggedErrors();
  context_.reset(llama_init_from_model(model_.get(), params));
  if (!context_) {
    throw std::runtime_error(WithLoggedErrors("llama.cpp could not make a context of " +
                                              std::to_string(params.n_ctx) + " tokens"));
  }
  depth_tokens_ = model_.FixedTokens(workload_.depth, kDepthSeed);
  // The weights may still be on their way to the GPU, and that time belongs to loading.
  llama_synchronize(context_.get());
}

Run Generator::Generate(const std::function<void(Step)>& on_step) {
  llama_context* context = context_.get();
  Run run;
  run.tokens.reserve(workload_.max_tokens);
  run.token_times_ms.reserve(workload_.max_tokens);
  ForgetLoggedErrors();

  llama_memory_clear(llama_get_memory(context), /*data=*/true);
  llama_synchronize(context);
  if (!depth_tokens_.empty()) {
    on_step(Step::kDepth);
    Evaluate(depth_tokens_);
    llama_synchronize(context);
  }

  on_step(Step::kPrefill);
  llama_perf_context_reset(context);
  const Clock::time_point start = Clock::now();
  const auto take_token = [&] {
    run.tokens.push_back(LikeliestToken());
    run.token_times_ms.push_back(MillisecondsSince(start));
  };
  Evaluate(workload_.prompt);
  take_token();
  // llama.cpp books a lone token as generation, even when it is the prompt. So the counters are
  // read for each step apart.
  const llama_perf_context_data prefill = llama_perf_context(context);
  run.t_p_eval_ms = prefill.t_p_eval_ms + prefill.t_eval_ms;
  run.n_p_eval = prefill.n_p_eval;

  on_step(Step::kDecode);
  llama_perf_context_reset(context);
  while (run.tokens.size() < workload_.max_tokens) {
    Evaluate(std::span(run.tokens).last(1));
    take_token();
  }
  const llama_perf_context_data decode = llama_perf_context(context);
  run.t_eval_ms = decode.t_eval_ms;
  run.n_eval = decode.n_eval;
  run.wall_time_ms = run.token_times_ms.back();

  CheckCount("n_p_eval", run.n_p_eval, workload_.prompt.size());
  CheckCount("n_eval", run.n_eval, workload_.max_tokens - 1);
  return run;
}

void Generator::Evaluate(std::span<llama_token> tokens) {
  llama_context* context = context_.get();
  while (!tokens.empty()) {
    const size_t count = std::min<size_t>(tokens.size(), llama_n_batch(context));
    const int32_t status =
        llama_decode(context, llama_batch_get_one(tokens.data(), static_cast<int32_t>(count)));
    if (status != 0) {
      throw std::runtime_error(WithLoggedErrors("llama_decode returned " + std::to_string(status)));
    }
    tokens = tokens.subspan(count);
  }
}

llama_token Generator::LikeliestToken() {
  // This synchronises, which is when llama.cpp stops its timer and counts the tokens. Another wait
  // would cost a round trip to the GPU for every token.
  const float* logits = llama_get_logits_ith(context_.get(), -1);
  if (logits == nullptr) throw std::runtime_error(WithLoggedErrors("the model gave no logits"));
  const float* best = std::max_element(logits, logits + llama_vocab_n_tokens(model_.vocab()));
  // Arithmetic that has broken down can be very fast.
  if (!std::isfinite(*best)) throw std::runtime_error("the model's logits are not finite numbers");
  return static_cast<llama_token>(best - logits);
}

}  // namespace paddock::engine
