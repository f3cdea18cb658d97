#include "proto/wire/gpu_overrides.h"

#include <algorithm>

namespace paddock {

bool HasShaderF16(const v1::GpuAdapter& adapter) {
  return std::ranges::count(adapter.features(), "shader-f16") > 0;
}

std::vector<std::string> NeededOverrides(const v1::PageEnvironment& given,
                                         const v1::PageEnvironment& stock) {
  if (!given.has_adapter()) return {};
  if (!stock.has_adapter() || (stock.adapter().software() && !given.adapter().software())) {
    return {kBlocklistOverride};
  }
  if (HasShaderF16(given.adapter()) && !HasShaderF16(stock.adapter())) return {kF16Override};
  return {};
}

}  // namespace paddock
