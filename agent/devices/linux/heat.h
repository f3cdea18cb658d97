// From temperatures and their limits to a thermal state.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "paddock/v1/device.pb.h"

namespace paddock::agent {

// One sensor's reading.
struct Heat {
  std::string sensor;
  double celsius = 0;
  // From where the hardware is slowed down, and from where it is shut down.
  std::optional<double> throttle_celsius;
  std::optional<double> critical_celsius;
};

// Absent sensors and disabled limits read as zero or less, or as absurdly much.
std::optional<double> PlausibleCelsius(double celsius);
// From a file in thousandths of a degree.
std::optional<double> ReadCelsius(const std::filesystem::path& file);

// That of the worst sensor. Where none has a limit it is "unknown", with `otherwise` as its source.
v1::Reading WorstThermal(const std::vector<Heat>& sensors, const std::string& otherwise);

}  // namespace paddock::agent
