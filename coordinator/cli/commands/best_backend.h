#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "paddock/v1/fleet.pb.h"

namespace paddock {

// What the lab's devices that can take a job now are fastest on.
struct BestBackend {
  explicit BestBackend(const v1::ListDevicesResponse& fleet);

  // Each as a default of the campaign: the backend and, where only some devices have a GPU, their
  // classes.
  [[nodiscard]] std::vector<std::string> Defaults() const;

  std::vector<std::string> classes_with_gpu;
  bool some_lack_gpu = false;
  // As many as each of them can keep busy.
  std::uint32_t cpu_threads = 1;
};

}  // namespace paddock
