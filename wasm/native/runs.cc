#include "native/runs.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "native/gpu.h"

namespace paddock::native {
namespace {

using nlohmann::json;

// As harness/src/job/sustained-load.ts, which says why.
class SustainedLoad {
 public:
  explicit SustainedLoad(double duration_ms) : duration_ms_(duration_ms) {}

  [[nodiscard]] bool goes_on() const {
    return duration_ms_ > 0 && (sampled_ms_ < duration_ms_ || samples_ < 2);
  }

  void Add(const engine::Run& run) {
    if (duration_ms_ == 0) return;
    tokens_ += run.n_eval;
    decode_ms_ += run.token_times_ms.back() - run.token_times_ms.front();
    const double elapsed_ms = MillisecondsSince(start_);
    if (elapsed_ms - sampled_ms_ < std::min(duration_ms_ / 40, 5000.0)) return;
    Send("load_sample",
         {{"elapsed_ms", elapsed_ms}, {"tokens", tokens_}, {"decode_ms", decode_ms_}});
    sampled_ms_ = elapsed_ms;
    ++samples_;
    tokens_ = 0;
    decode_ms_ = 0;
  }

 private:
  double duration_ms_;
  Clock::time_point start_ = Clock::now();
  double sampled_ms_ = 0;
  int samples_ = 0;
  int32_t tokens_ = 0;
  double decode_ms_ = 0;
};

// One past the job's runs is only part of a sustained load, and sends no event.
engine::Run Measure(const json& job, const engine::Model& model, engine::Generator& generator,
                    uint32_t number) {
  constexpr std::array kPhaseOfStep = {"PHASE_DEPTH", "PHASE_PREFILL", "PHASE_DECODE"};
  const bool reported = number <= job.at("runs");
  uint32_t submissions = 0;
  // Filling the depth is no proof of the timed work.
  std::optional<uint32_t> timed_since;
  const auto end_phase = [&] {
    if (timed_since) submissions += GpuSubmissions() - *timed_since;
  };
  const auto on_step = [&](engine::Step step) {
    end_phase();
    timed_since = step == engine::Step::kDepth ? std::nullopt : std::optional(GpuSubmissions());
    if (reported) StartPhase(kPhaseOfStep.at(static_cast<size_t>(step)), number);
  };
  engine::Run run = generator.Generate(on_step, [] {});
  end_phase();
  if (IsOnGpu(job) && submissions == 0) {
    throw engine::NoGpuError("run " + std::to_string(number) + " submitted no work to the GPU");
  }
  if (!reported) return run;
  Send("run", {{"t_p_eval_ms", run.t_p_eval_ms},
               {"n_p_eval", run.n_p_eval},
               {"t_eval_ms", run.t_eval_ms},
               {"n_eval", run.n_eval},
               {"wall_time_ms", run.wall_time_ms},
               {"first_token_ms", run.token_times_ms.front()},
               {"token_times_ms", run.token_times_ms},
               {"token_ids", run.tokens},
               {"text", model.Detokenize(run.tokens)},
               {"gpu_submissions", submissions}});
  return run;
}

}  // namespace

void MakeRuns(const json& job, const engine::Model& model, engine::Generator& generator) {
  const uint32_t runs = job.at("runs");
  Measure(job, model, generator, 1);
  // Protobuf spells it in seconds, as "90.5s".
  SustainedLoad load(1e3 * std::stod(job.at("workload").value("duration", "0s")));
  for (uint32_t run = 2; run <= runs || load.goes_on(); ++run) {
    if (run == runs + 1) StartPhase("PHASE_SUSTAIN");
    load.Add(Measure(job, model, generator, run));
  }
}

}  // namespace paddock::native
