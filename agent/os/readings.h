#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "paddock/v1/device.pb.h"

namespace paddock::agent {

inline v1::Reading MakeReading(const std::string& value, const std::string& source) {
  v1::Reading reading;
  reading.set_value(value);
  reading.set_source(source);
  return reading;
}

inline v1::Gauge MakeGauge(std::optional<double> value, const std::string& source) {
  v1::Gauge gauge;
  if (value) gauge.set_value(*value);
  gauge.set_source(source);
  return gauge;
}

struct GpuDriver {
  // Such as "580.178.04". Empty for any but NVIDIA's.
  std::string nvidia_version;
  // It changes when any GPU's driver is installed or upgraded.
  std::string stamp;
};

// What each file or call gave, for a bug report. It holds no serial number and no secret.
using RawReadings = std::map<std::string, std::string>;

// What `probe` shows of a device beyond its description and state.
struct Inspection {
  RawReadings raw;
  // For each reading that is missing and could be had, one line with the fix.
  std::vector<std::string> advice;
};

}  // namespace paddock::agent
