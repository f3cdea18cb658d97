#include "agent/devices/kept_class.h"

#include <fmt/core.h>

#include "agent/base/log.h"
#include "agent/base/read_files.h"
#include "agent/devices/class_key.h"
#include "proto/base/error.h"
#include "proto/base/json_file.h"
#include "proto/base/random_id.h"
#include "proto/wire/hardware_match.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;

constexpr const char* kFile = "hardware.json";

}  // namespace

v1::DeviceDescription ReadKeptClass(const fs::path& folder) {
  v1::DeviceDescription kept;
  try {
    if (!ReadText(folder / kFile).empty()) ReadJsonFile(folder / kFile, kept);
  } catch (const Error& error) {
    LogWarning(fmt::format("{}; the class is made anew", error.what()));
    kept.Clear();
  }
  return kept;
}

void SettleClass(const v1::DeviceDescription& kept, v1::DeviceDescription& device) {
  const v1::Hardware& read = device.hardware();
  const bool agrees = !kept.device_class().empty() && Covers(kept.hardware(), read);
  const bool lacks_a_part = agrees && !Covers(read, kept.hardware());
  if (lacks_a_part) {
    device.add_advice(
        fmt::format("its hardware reads only as {}, so it keeps its last class; if the hardware "
                    "has changed, delete {} from the agent's data folder, and start it again",
                    device.device_class(), kFile));
  }
  if (lacks_a_part || (agrees && read.vague() && kept.hardware().vague())) {
    *device.mutable_hardware() = kept.hardware();
    device.set_device_class(kept.device_class());
  } else if (read.vague()) {
    device.set_device_class(device.device_class() + OwnClassSuffix(RandomId()));
  }
}

void KeepClass(const fs::path& folder, const v1::DeviceDescription& device) {
  v1::DeviceDescription kept;
  kept.set_device_class(device.device_class());
  *kept.mutable_hardware() = device.hardware();
  try {
    if (kept.SerializeAsString() != ReadKeptClass(folder).SerializeAsString()) {
      WriteJsonFile(folder / kFile, kept);
    }
  } catch (const std::exception& error) {
    LogWarning(error.what());
  }
}

}  // namespace paddock::agent
