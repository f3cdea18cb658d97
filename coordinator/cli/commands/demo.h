// What is measured where the user names no file.
#pragma once

#include <string>

#include "coordinator/cli/client/lab_client.h"

namespace paddock {

// SmolLM2-135M-Instruct or, where the hub does not serve that, synthetic models of its shape.
class DemoModels {
 public:
  // It asks the lab which, and says so if it is the second.
  explicit DemoModels(const LabClient& lab);

  [[nodiscard]] std::string Reference(const std::string& quant) const;
  // Two quantizations on both backends, in under a minute.
  [[nodiscard]] v1::CampaignFile Campaign() const;

 private:
  bool synthetic_ = false;
};

}  // namespace paddock
