// One timed test of llama-bench. webgpu-bench makes such tests too.
#pragma once

#include <cstdint>
#include <optional>

#include "paddock/v1/results.pb.h"

namespace paddock {

struct TimedTest {
  std::uint32_t prompt = 0;
  std::uint32_t generated = 0;
  // Means over its repetitions.
  std::optional<double> rate;
  std::optional<double> nanoseconds;
};

// Such as "pp512+tg128@d2048".
void NameTestWorkload(std::uint32_t prompt, std::uint32_t generated, std::uint32_t depth,
                      v1::RunRecord& run);

void SetTestFigures(const TimedTest& test, v1::RunRecord& run);

// Whether that many layers on the GPU may have left some on the CPU. No record says how many its
// model has, and llama.cpp's users write 99, 999 or -1 for all of them.
inline bool IsLayerLimit(double gpu_layers) { return gpu_layers >= 0 && gpu_layers < 99; }

}  // namespace paddock
