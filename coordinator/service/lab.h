#pragma once

#include <atomic>
#include <chrono>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "coordinator/models/file_check.h"
#include "coordinator/models/model_library.h"
#include "coordinator/service/lab_thread.h"
#include "coordinator/service/membership.h"
#include "coordinator/service/table_cache.h"
#include "proto/wire/artifact_folder.h"

namespace paddock {

struct LabOptions {
  std::filesystem::path folder;
  // Has the harness and the engines.
  std::filesystem::path share_folder;
  v1::Endpoint::Purpose purpose = v1::Endpoint::PURPOSE_QUERY;
  std::chrono::seconds certificate_life{};
  // As in ChoreOptions.
  std::optional<std::filesystem::path> lock_folder;
  // Called from any thread.
  std::function<void(const std::string&)> log;
};

// A lab's folder, open. The caller holds the folder's lock. Thread-safe; calls may block.
class Lab {
 public:
  explicit Lab(LabOptions options);
  Lab(const Lab&) = delete;
  Lab& operator=(const Lab&) = delete;
  ~Lab() { tables_.Stop(); }

  // Stores nothing, and downloads no model. `emit` gets the plan, and then each job.
  void Plan(const v1::CampaignFile& file, const TransferObserver& observer,
            const std::function<void(const v1::PlanCampaignResponse&)>& emit);
  CampaignId Submit(const Actor& actor, const v1::SubmitCampaignRequest& request,
                    const TransferObserver& observer);

  // Call it before a report of a failed fetch is accepted, which keeps that device waiting
  // meanwhile. Where the lab's own copy is at fault, this mends it, and settles the attempt. For
  // one thread at a time.
  void CheckFilesBehind(const std::string& agent, const v1::Report& report);

  // The installed ones, as they are built now, and then those that operators have put.
  [[nodiscard]] std::vector<v1::Engine> Engines() const;
  void PutEngine(const Actor& actor, const v1::Engine& uploaded);

  // Ends the agents' streams, and gives out no more jobs. Long calls are to end too.
  void Stop();
  [[nodiscard]] bool stopping() const { return stopping_; }

  [[nodiscard]] const LabOptions& options() const { return options_; }
  [[nodiscard]] Database Snapshot() const { return Database::Snapshot(database_file_); }
  [[nodiscard]] const std::filesystem::path& database_file() const { return database_file_; }
  [[nodiscard]] const ArtifactFolder& artifacts() const { return artifacts_; }
  LabThread& thread() { return thread_; }
  ModelLibrary& models() { return models_; }
  Membership& membership() { return membership_; }
  TableCache& tables() { return tables_; }

 private:
  v1::Campaign Prepare(const v1::CampaignFile& file, bool submitting, const Repositories& hub = {});
  void PrepareHealthCheck();
  std::vector<LabDevice> Devices();

  LabOptions options_;
  std::filesystem::path database_file_;
  TableCache tables_;
  LabThread thread_;
  Membership membership_;
  ArtifactFolder artifacts_;
  ModelLibrary models_;
  FileCheck file_check_;
  std::atomic<bool> has_health_check_ = false;
  std::atomic<bool> stopping_ = false;
};

}  // namespace paddock
