#pragma once

#include <filesystem>
#include <optional>
#include <stop_token>
#include <string>

#include "agent/devices/device.h"
#include "agent/report/report_builder.h"
#include "agent/runner/disturbance_watch.h"
#include "paddock/v1/agent.pb.h"
#include "proto/wire/artifact_folder.h"

namespace paddock::agent {

// What the steps of one attempt share.
struct JobContext {
  const v1::Job& job;
  Device& device;
  // It has the job's files, once they are fetched.
  const ArtifactFolder& files;
  ReportBuilder& builder;
  std::stop_token stop;
};

// What one attempt runs in: a browser, or a native engine. The steps are called in this order.
class Runtime {
 public:
  virtual ~Runtime() = default;

  // Nothing where its caches are beyond our control.
  [[nodiscard]] virtual std::optional<std::filesystem::path> CacheRoot() const = 0;
  // Work that must be over before the cooldown.
  virtual void Prepare() = 0;
  // Notes its version in the report, and says what its caches are good for.
  virtual std::string Identify() = 0;
  // Takes the arm's caches, and returns whether it saved them. Nothing is then left of it.
  virtual bool Run(const std::filesystem::path& caches, DisturbanceWatch& disturbance) = 0;
};

}  // namespace paddock::agent
