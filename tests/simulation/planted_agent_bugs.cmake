# Bugs in the agent's own code. planted_bugs.cmake has plant_bug.
plant_bug(report_never_spooled report-delivered agent/connection/report_uploader.cc
  "spool_.Add(upload.request.report())" "")
plant_bug(report_deleted_before_its_acknowledgement report-delivered
  agent/connection/report_uploader.cc
  "upload.step = Step::kSending" "spool_.Remove(upload.id()), upload.step = Step::kSending")
plant_bug(spool_not_sent_after_a_restart report-delivered agent/connection/report_uploader.cc
  "inherited_(spool_.AttemptIds())" "inherited_()")
plant_bug(inventory_without_held_attempts lease-honoured agent/connection/agent_state.cc
  "inventory.add_held_attempt_ids(id)" "")
plant_bug(revocation_ignored revocation-heeded agent/connection/agent_state.cc
  "attempt->second.interruption.request_stop()" "")
plant_bug(silence_never_noticed "report-delivered|lease-honoured" agent/connection/link.cc
  "if (now >= give_up_at_) {" "if (connected_) give_up_at_ = kNever; if (now >= give_up_at_) {")
