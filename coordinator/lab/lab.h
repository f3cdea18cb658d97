#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "coordinator/identity/authority.h"
#include "coordinator/lab/lab_thread.h"
#include "coordinator/models/model_library.h"
#include "proto/common/artifact_folder.h"

namespace paddock {

// A lab's folder, open. The caller holds the folder's lock. Thread-safe; calls may block.
class Lab {
 public:
  // `share_folder` has the harness and the engines.
  Lab(const std::filesystem::path& folder, std::filesystem::path share_folder, bool serves_all);

  // Stores and downloads nothing. `emit` gets the plan, and then each job.
  void Plan(const v1::CampaignFile& file, const TransferObserver& observer,
            const std::function<void(const v1::PlanCampaignResponse&)>& emit);
  CampaignId Submit(const v1::SubmitCampaignRequest& request, const TransferObserver& observer);

  // The built-in one, as it is built now, and then those that operators have put.
  std::vector<v1::Engine> Engines(bool store_files = false);
  void PutEngine(const v1::Engine& uploaded);

  // An agent's invite to the coordinator at `address`.
  v1::CreateInviteResponse Invite(const std::string& address);
  // Returns the new member's certificate.
  std::string Enrol(const std::string& secret, const std::string& certificate_request);

  // A connection that sees the lab as it is now, however long it is read, and delays no writer.
  [[nodiscard]] Database Snapshot() const;

  [[nodiscard]] const Authority& authority() const { return authority_; }
  [[nodiscard]] const ArtifactFolder& artifacts() const { return artifacts_; }
  LabThread& thread() { return thread_; }

 private:
  v1::Campaign Prepare(const v1::CampaignFile& file, bool submitting);
  std::vector<LabDevice> Devices();

  std::filesystem::path database_file_;
  std::filesystem::path share_folder_;
  LabThread thread_;
  Authority authority_;
  ArtifactFolder artifacts_;
  ModelLibrary models_;
};

}  // namespace paddock
