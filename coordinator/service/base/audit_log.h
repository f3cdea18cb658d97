#pragma once

#include <string>
#include <string_view>

#include "coordinator/service/base/environment.h"
#include "coordinator/store/audit_store.h"

namespace paddock {

// Records who changed what, in the transaction of the change.
class AuditLog {
 public:
  AuditLog(Database& database, const Environment& environment)
      : database_(database), environment_(environment) {}

  void Add(const Actor& actor, const std::string& action, const std::string& target,
           const std::string& detail = "") {
    store::AddAuditEntry(database_, actor, action, target, detail, environment_.wall_time());
  }

 private:
  Database& database_;
  const Environment& environment_;
};

// For a device's history: "by WHO", and ": WHY" where there is a reason. Throws as RequireLine().
std::string By(const Actor& actor, const std::string& reason);

// Throws kInvalidArgument unless `text`, which is `what`, is one line that is short enough.
void RequireLine(const std::string& text, std::size_t max_bytes, std::string_view what);

}  // namespace paddock
