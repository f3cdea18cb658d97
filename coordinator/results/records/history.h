#pragma once

#include <optional>
#include <string>
#include <vector>

#include "coordinator/campaign/spec/job.h"
#include "paddock/v1/device.pb.h"
#include "paddock/v1/report.pb.h"

namespace paddock {

// A job, and the evidence of how it went.
struct JobHistory {
  Job job;
  // The report that settled it.
  std::optional<v1::Report> report;
  // The agent's report, where it came after the lease was lost.
  std::optional<v1::Report> late_report;
};

// All that is stored of one device's part in one campaign.
struct QueueHistory {
  std::string device_name;
  // As it was at submission.
  v1::DeviceDescription device;
  // Why the rest of its jobs were given up, if they were.
  std::string closed;
  // Another device counts in its place.
  bool replaced = false;
  std::vector<JobHistory> jobs;
};

}  // namespace paddock
