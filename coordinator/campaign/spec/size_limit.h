#pragma once

#include "coordinator/campaign/spec/model_reference.h"
#include "paddock/v1/campaign.pb.h"
#include "paddock/v1/device.pb.h"

namespace paddock {

// Whether the model is over the campaign's max_model_size for the device's family.
inline bool IsTooLargeFor(const v1::Campaign& campaign, const v1::Model& model,
                          const v1::DeviceDescription& device) {
  const auto& limits = campaign.devices().max_model_bytes();
  const auto limit = limits.find(device.family());
  return limit != limits.end() && ModelBytes(model) > limit->second;
}

}  // namespace paddock
