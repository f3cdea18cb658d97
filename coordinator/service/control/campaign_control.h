#pragma once

#include <optional>
#include <string>

#include "coordinator/service/base/audit_log.h"
#include "coordinator/service/jobs/attempts.h"

namespace paddock {

// Starts, steers and ends campaigns. An operator's change is checked before anything is changed,
// and goes into the audit log. A `campaign` is as LabService takes it.
class CampaignControl {
 public:
  CampaignControl(Database& database, ProcessState& process, AuditLog& audit, Scheduler& scheduler,
                  OpenCampaigns& campaigns, Dispatcher& dispatcher, Failover& failover,
                  Attempts& attempts)
      : database_(database),
        process_(process),
        audit_(audit),
        scheduler_(scheduler),
        campaigns_(campaigns),
        dispatcher_(dispatcher),
        failover_(failover),
        attempts_(attempts) {}

  // Gives the campaign that has this key, if there is one, and dispatches it unless it is paused.
  std::optional<CampaignId> SubmitAgain(const std::string& key);
  // Starts a draft that is all stored, unless another campaign has taken its key meanwhile.
  CampaignId Submit(const Actor& actor, CampaignDraft& draft);

  // `action` is for the audit log.
  void Reopen(const Actor& actor, const char* action, const Reopening& reopening);

  CampaignId Resume(const Actor& actor, const std::string& campaign);
  CampaignId Pause(const Actor& actor, const std::string& campaign);
  CampaignId SetPriority(const Actor& actor, const std::string& campaign, int priority);
  // No more jobs start, but in a large campaign only the first few devices' are given up at once.
  CampaignId Cancel(const Actor& actor, const std::string& campaign);
  // Gives up the next few devices' jobs of one that is ending. Returns whether more are left.
  bool EndPart(CampaignId id);
  // Ends those that are past their deadline, and goes on with those that are ending.
  void EndThoseDue();

 private:
  [[nodiscard]] CampaignId FindOpen(const std::string& campaign) const;
  void SetPaused(CampaignId id, bool paused);
  // Does nothing for a campaign that has finished.
  void Dispatch(CampaignId id);
  void EndIfPastDeadline(CampaignId id);
  void End(CampaignId id, const char* reason);
  void LoseIfStopped(QueueId queue);

  Database& database_;
  ProcessState& process_;
  AuditLog& audit_;
  Scheduler& scheduler_;
  OpenCampaigns& campaigns_;
  Dispatcher& dispatcher_;
  Failover& failover_;
  Attempts& attempts_;
};

}  // namespace paddock
