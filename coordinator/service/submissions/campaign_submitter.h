#pragma once

#include <atomic>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "coordinator/campaign/spec/campaign_file.h"
#include "coordinator/models/model_library.h"
#include "coordinator/service/submissions/engine_catalog.h"
#include "coordinator/service/submissions/pinned_files.h"

namespace paddock {

// Takes a campaign from its file to the store. All but the writing is done on the caller's thread.
// Thread-safe; calls may block.
class CampaignSubmitter {
 public:
  using Log = std::function<void(const std::string&)>;

  CampaignSubmitter(LabThread& thread, ArtifactFolder& artifacts, ModelLibrary& models,
                    FileCheck& file_check, FileHolds& holds, const EngineCatalog& engines, Log log)
      : thread_(thread),
        artifacts_(artifacts),
        models_(models),
        pinned_files_(artifacts, models, file_check),
        holds_(holds),
        health_check_files_(holds, "the health check"),
        engines_(engines),
        log_(std::move(log)) {}

  // Stores nothing, and downloads no model. `emit` gets the plan, and then each job.
  void Plan(const v1::CampaignFile& file, const TransferObserver& observer,
            const std::function<void(const v1::PlanCampaignResponse&)>& emit);
  // As ModelLibrary::Receive(). `gc` leaves the file alone until its submission comes.
  void Upload(const v1::Artifact& file, std::uint64_t offset,
              const std::function<bool(std::string&)>& read, const TransferObserver& observer);
  // Gives the earlier campaign where the request's key is known.
  CampaignId Submit(const Actor& actor, const v1::SubmitCampaignRequest& request,
                    const TransferObserver& observer, const std::string& schedule = "");
  // Gets the files again that `gc` has taken since the campaign ended. `action` is for the audit
  // log.
  void Reopen(const Actor& actor, const char* action, const Reopening& reopening,
              const TransferObserver& observer);
  // For jobs of these arms outside their campaign. Gives it today's harness, and gets their files
  // again as Reopen() does.
  void PrepareArms(v1::Campaign& campaign, const std::vector<std::uint32_t>& arms,
                   const TransferObserver& observer);
  // Pins the health check's campaign, unless that is done. A failure is logged, and each Submit
  // tries again.
  void PrepareHealthCheck();

 private:
  v1::Campaign Prepare(const v1::CampaignFile& file, bool submitting, const Repositories& hub = {});
  // After either, all of the campaign's files are in the lab, and have gone to `observer.on_use`.
  v1::Campaign PinAndFetch(const v1::CampaignFile& file, const TransferObserver& observer);
  void FetchAgain(const v1::Campaign& campaign, const TransferObserver& observer);
  std::vector<LabDevice> Devices();

  LabThread& thread_;
  ArtifactFolder& artifacts_;
  ModelLibrary& models_;
  PinnedFiles pinned_files_;
  FileHolds& holds_;
  FileHolds::Hold health_check_files_;
  const EngineCatalog& engines_;
  Log log_;
  std::atomic<bool> has_health_check_ = false;
};

}  // namespace paddock
