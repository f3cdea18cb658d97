// Starting a campaign and staying with it, as every command that measures does.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "coordinator/cli/client/command.h"
#include "coordinator/cli/client/lab_session.h"
#include "coordinator/cli/commands/campaign_source.h"

namespace paddock {

// One campaign on its way into a lab. Trying again after a lost connection repeats the very
// request.
class Submission {
 public:
  Submission();

  // The first try calls `prepare`, says what its campaign will do, and asks before a long one.
  std::int64_t Submit(const LabClient& lab, const LabFolder& folder,
                      const std::function<CampaignSource()>& prepare);

 private:
  CampaignSource source_;
  v1::SubmitCampaignRequest request_;
};

// Uploads the local models that the lab lacks, and submits. It says nothing but its progress.
std::int64_t UploadAndSubmit(const LabClient& lab, const CampaignSource& source,
                             const v1::SubmitCampaignRequest& request);

// Shows its progress until it ends.
v1::CampaignSummary Follow(LabSession& session, std::int64_t id);

struct CampaignRun {
  // Gives the campaign's id. It is called again if the lab is lost before it returns.
  std::function<std::int64_t(LabSession&)> start;
  // Called with that id once the campaign has ended.
  std::function<void(const LabClient&, const std::string&)> read;
};

// Says how the campaign ended or, where it is interrupted, how to go on.
void RunCampaign(const LabFolder& folder, const CampaignRun& run);

// Then prints its table as --format says or, with --detach, leaves it to `serve` and prints its id.
void RunAndPrintTable(const Invocation& call,
                      const std::function<std::int64_t(LabSession&)>& start);

}  // namespace paddock
