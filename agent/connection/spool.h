#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "agent/connection/protocol_context.h"
#include "paddock/v1/report.pb.h"

namespace paddock::agent {

// Reports that the coordinator has not acknowledged, in storage. Calls block. Thread-safe for
// different attempts.
class Spool {
 public:
  explicit Spool(const ProtocolContext& context);

  [[nodiscard]] std::vector<std::string> AttemptIds() const;
  // Durable when it returns. An attempt has only one report, so one that is here is left so.
  void Add(const v1::Report& report);

  // None of these throws: a report that stays behind is only sent once more.

  // A file that can't be read is set aside, and gives nothing.
  std::optional<v1::Report> Read(const std::string& attempt_id);
  void Remove(const std::string& attempt_id);
  // Keeps the file for a person to look at, never to be sent. Returns where.
  std::filesystem::path SetAside(const std::string& attempt_id);

 private:
  [[nodiscard]] std::filesystem::path PathOf(const std::string& attempt_id) const;
  void KeepReserve();

  const ProtocolContext& context_;
  std::filesystem::path folder_;
  // Its room is given up to a report when the disk is full.
  std::filesystem::path reserve_file_;
};

}  // namespace paddock::agent
