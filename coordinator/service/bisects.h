#pragma once

#include <mutex>

#include "coordinator/service/queries/lab_queries.h"
#include "coordinator/store/bisect_store.h"

namespace paddock {

// The lab's bisects, as LabService offers them. Thread-safe; calls may block.
class Bisects {
 public:
  explicit Bisects(LabThread& thread) : thread_(thread) {}

  v1::Bisect Start(const Actor& actor, const v1::StartBisectRequest& request);
  v1::AdvanceBisectResponse Advance(const Actor& actor, const v1::AdvanceBisectRequest& request,
                                    const LabQueries& queries);
  [[nodiscard]] v1::Bisect Get(std::int64_t id) const;
  [[nodiscard]] v1::ListBisectsResponse List() const;

 private:
  // With the id of the last step's campaign, if that has been submitted.
  [[nodiscard]] store::StoredBisect Load(std::int64_t id) const;

  LabThread& thread_;
  // Over each change, from reading to writing.
  std::mutex mutex_;
};

}  // namespace paddock
