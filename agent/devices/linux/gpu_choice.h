// Which of a computer's GPUs is measured, and keeping browsers to it.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "agent/devices/linux/gpus.h"
#include "paddock/v1/page.pb.h"

namespace paddock::agent {

struct GpuChoice {
  // Absent where the computer has none.
  std::optional<Gpu> measured;
  // The others that a browser could take instead.
  std::vector<Gpu> rivals;
  // Mesa's Vulkan layer is all that can tell a browser which card to take by its address.
  bool has_selection_layer = false;

  // A browser may take another card of the same model. The class is then right, but a reading
  // could be of an idle card.
  [[nodiscard]] bool MayRunOnTwin() const;
  // Variables that hide the rivals from a browser. An empty one is to be removed.
  [[nodiscard]] std::map<std::string, std::string> Environment() const;
  // Why work on this adapter may not stand under the measured GPU's class. Empty where it may.
  [[nodiscard]] std::string Objection(const v1::GpuAdapter& adapter) const;
  // What stands in the way of measuring it, each in one line with the fix.
  [[nodiscard]] std::vector<std::string> Advice(const std::filesystem::path& root) const;
};

// `setting` is PADDOCK_GPU: a PCI address, a part of a name, or empty for the first discrete GPU.
// Throws kFailedPrecondition where it fits none.
GpuChoice ChooseGpu(const std::filesystem::path& root, const std::string& setting);

}  // namespace paddock::agent
