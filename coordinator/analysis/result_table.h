#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "paddock/v1/campaign.pb.h"
#include "paddock/v1/results.pb.h"

namespace paddock {

// Turns one campaign's run records, added in any order, into its table.
class ResultTable {
 public:
  // The campaign gives only the order of the rows.
  explicit ResultTable(const v1::Campaign& campaign);

  void Add(const v1::RunRecord& record);
  // By class, workload and arm, with the warm row first.
  [[nodiscard]] std::vector<v1::ResultRow> Rows() const;

  struct Round {
    std::vector<double> decode_tok_s;
    std::vector<double> prefill_tok_s;
  };

  // The records of one subject that are all counted runs of one regime, or all not counted.
  struct Tally {
    v1::Subject subject;
    std::map<std::string, std::map<std::uint32_t, Round>> rounds_by_device;
    std::set<std::string> flags;
    std::set<std::string> charging;
    std::set<std::string> low_power;
    std::set<std::string> thermal;
    std::uint32_t failures = 0;
    std::uint32_t not_run = 0;
    std::map<std::string, std::string> message_by_cause;
    std::map<std::string, std::string> message_by_not_run_reason;
  };

  // One class, workload and arm. The keys are serialised subjects.
  struct Cell {
    std::map<std::string, std::map<std::string, Tally>> counted_by_subject_and_regime;
    std::map<std::string, Tally> uncounted_by_subject;
  };

 private:
  std::map<std::string, int> workload_order_;
  std::map<std::string, int> arm_order_;
  std::map<std::tuple<std::string, int, std::string, int, std::string>, Cell> cells_;
};

}  // namespace paddock
