#include "proto/wire/hardware_match.h"

#include <algorithm>

namespace paddock {
namespace {

bool CoversNumber(std::uint32_t full, std::uint32_t partial) {
  return partial == 0 || partial == full;
}

bool CoversName(const std::string& full, const std::string& partial) {
  return partial.empty() || partial == kUnknownName || partial == full;
}

}  // namespace

// NVIDIA's are "NVIDIA MODEL ID", and each of the last two has a source of its own.
bool CoversGpu(const std::string& full, const std::string& partial) {
  if (CoversName(full, partial)) return true;
  if (!full.starts_with("NVIDIA ")) return false;
  const std::size_t id = full.rfind(' ');
  return partial == "NVIDIA" || partial == full.substr(0, id) ||
         partial == "NVIDIA" + full.substr(id);
}

bool Covers(const v1::Hardware& full, const v1::Hardware& partial) {
  // A name that a hypervisor made up is followed by the real vendor's.
  const bool adds_vendor = full.vague() && full.chip().starts_with(partial.chip() + " on ");
  const bool no_gpu_was_read = partial.gpus_size() == 1 && partial.gpus(0) == kUnknownName;
  return CoversName(full.model(), partial.model()) &&
         (CoversName(full.chip(), partial.chip()) || adds_vendor) &&
         CoversNumber(full.cpu_threads(), partial.cpu_threads()) &&
         (std::ranges::equal(full.gpus(), partial.gpus(), CoversGpu) ||
          (no_gpu_was_read && !full.gpus().empty())) &&
         CoversNumber(full.memory_gib(), partial.memory_gib()) &&
         CoversNumber(full.gpu_memory_gib(), partial.gpu_memory_gib());
}

}  // namespace paddock
