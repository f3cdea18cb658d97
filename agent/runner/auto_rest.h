// How long a device must rest before its next job, with cooldown = "auto".
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "paddock/v1/report.pb.h"
#include "proto/base/waiting.h"

namespace paddock::agent {

// What a rest is given, so that a test can supply both time and heat.
struct RestingDevice {
  std::function<Clock::time_point()> now = Clock::now;
  std::function<void(Clock::duration)> sleep;
  // Of the part that is about to work. Empty where it can't be read.
  std::function<std::optional<double>()> read_celsius;
  // As in Sensors.
  double cool_celsius = 0;
  // For its turn, while a build or another job had the computer.
  Clock::duration waited{};
};

struct FinishedJob {
  // Empty for a job that comes between a campaign's, and must not undo what those have shown.
  std::string campaign;
  // Jobs of one kind are equally fast on a rested device.
  std::string kind;
  Clock::duration work{};
  // Of its warm runs, in order.
  std::vector<double> rates;
  Clock::time_point ended_at;
};

// Finds how many times its last job's work a device with no temperature must rest, by whether its
// figures keep up with those that it started with.
class SagWatch {
 public:
  void Note(const FinishedJob& job);
  [[nodiscard]] double rest_over_work() const { return rest_over_work_; }

 private:
  // From the job at which rests were lengthened, until the figures are back.
  struct Sag {
    double rest_over_work_before = 0;
    double depth = 0;
    int rests_in_vain = 0;
  };

  [[nodiscard]] double Tolerance() const;
  void Lengthen(double depth);

  double rest_over_work_ = 1;
  // These three are logarithms of rates.
  std::map<std::string, double> rested_by_kind_;
  std::vector<double> jitters_;
  double least_tolerance_ = 0.015;
  bool last_was_low_ = false;
  // Since rests were last lengthened.
  int sound_jobs_ = 0;
  std::optional<Sag> sag_;
};

// One serves all of a device's jobs.
class AutoRest {
 public:
  // After every job, whatever its cooldown.
  void Note(const FinishedJob& job);
  // Sleeps until the device is rested, but no longer than `limit`.
  v1::RestReason Rest(const RestingDevice& device, Clock::duration limit);

 private:
  v1::RestReason Settle(const RestingDevice& device, double celsius, Clock::duration limit);
  v1::RestReason AwaitTemperature(const RestingDevice& device, double celsius,
                                  Clock::time_point deadline);

  std::optional<FinishedJob> last_;
  std::optional<double> rested_celsius_;
  // At the end of the last rest.
  double started_celsius_ = 0;
  SagWatch sag_;
};

}  // namespace paddock::agent
