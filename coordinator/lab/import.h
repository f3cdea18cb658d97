#pragma once

#include <string>
#include <utility>
#include <vector>

#include "coordinator/lab/lab_thread.h"
#include "coordinator/store/audit_store.h"
#include "paddock/v1/lab.pb.h"

namespace paddock {

// Files of run records on their way into a lab.
class Import {
 public:
  // Throws kInvalidArgument past the limit on size, and for a name that no campaign may have.
  void Add(const v1::ImportRunsRequest& part);
  // Stores all of them in one transaction, or throws and stores none.
  v1::ImportRunsResponse Store(const Actor& actor, LabThread& thread);

 private:
  std::vector<std::pair<std::string, std::string>> names_and_contents_;
  std::string campaign_;
  std::size_t bytes_ = 0;
};

}  // namespace paddock
