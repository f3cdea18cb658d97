#pragma once

#include <array>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "paddock/v1/results.pb.h"

namespace paddock {

// One campaign's failures, by cause.
class FailureTable {
 public:
  void Add(const v1::RunRecord& record);
  [[nodiscard]] std::vector<v1::FailureRow> Rows() const;

 private:
  struct Group {
    v1::FailureRow row;
    std::set<std::string> devices;
  };

  std::map<std::array<std::string, 7>, Group> groups_;
};

}  // namespace paddock
