// The timed work of a job.
#ifndef PADDOCK_WASM_NATIVE_RUNS_H_
#define PADDOCK_WASM_NATIVE_RUNS_H_

#include <chrono>

#include "engine/generator.h"
#include "native/events.h"

namespace paddock::native {

using Clock = std::chrono::steady_clock;

inline double MillisecondsSince(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

inline bool IsOnGpu(const nlohmann::json& job) { return job.at("backend") != "BACKEND_CPU"; }

// Sends each run, and then the samples of any sustained load.
void MakeRuns(const nlohmann::json& job, const engine::Model& model, engine::Generator& generator);

}  // namespace paddock::native

#endif  // PADDOCK_WASM_NATIVE_RUNS_H_
