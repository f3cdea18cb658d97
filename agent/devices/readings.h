#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "paddock/v1/device.pb.h"
#include "proto/machine/thermal.h"

namespace paddock::agent {

inline v1::Reading MakeReading(const std::string& value, const std::string& source) {
  v1::Reading reading;
  reading.set_value(value);
  reading.set_source(source);
  return reading;
}

inline v1::Reading MakeReading(Thermal thermal, const std::string& source) {
  return MakeReading(WireName(thermal), source);
}

inline v1::Gauge MakeGauge(std::optional<double> value, const std::string& source) {
  v1::Gauge gauge;
  if (value) gauge.set_value(*value);
  gauge.set_source(source);
  return gauge;
}

// What each file or call gave, for a bug report. It holds no serial number and no secret.
using RawReadings = std::map<std::string, std::string>;

// What `probe` shows of a device beyond its description and state.
struct Inspection {
  RawReadings raw;
  // For each reading that is missing and could be had, one line with the fix.
  std::vector<std::string> advice;
  // What to do where a browser finds no WebGPU adapter, or only a software one.
  std::string adapter_fix = "update the browser and the system";
};

}  // namespace paddock::agent
