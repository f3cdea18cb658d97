#pragma once

#include <condition_variable>
#include <deque>
#include <filesystem>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "coordinator/results/table/row_filter.h"
#include "coordinator/service/transactions/lab_thread.h"
#include "paddock/v1/results.pb.h"

namespace paddock {

// Campaigns' tables. That of one that has ended is derived once by each build of the program, and
// then read from the store. Thread-safe.
class TableCache {
 public:
  explicit TableCache(std::filesystem::path database_file);

  // `campaign` is as LabService takes it. `check` is called all along, and may throw.
  // Rows that are not of `classes` may be left out.
  std::vector<v1::ResultRow> Rows(const std::string& campaign, LabThread& writer,
                                  const std::function<void()>& check,
                                  const AnyOf& classes = {}) const;

  // Has the table derived in the background, between Start and Stop. Never blocks.
  void Warm(CampaignId campaign);
  void Start(LabThread& writer);
  void Stop();

 private:
  void WarmInTurn(LabThread& writer, const std::stop_token& stop);

  std::filesystem::path database_file_;
  std::string program_;
  std::mutex mutex_;
  std::condition_variable_any wanted_;
  std::deque<CampaignId> to_warm_;
  std::jthread thread_;
};

}  // namespace paddock
