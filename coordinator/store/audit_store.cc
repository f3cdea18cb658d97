#include "coordinator/store/audit_store.h"

namespace paddock::store {

void AddAuditEntry(Database& database, const Actor& actor, const std::string& action,
                   const std::string& target, const std::string& detail, WallTime now) {
  database.Execute(
      "INSERT INTO audit_log (at, actor, actor_id, action, target, detail) "
      "VALUES (?, ?, ?, ?, ?, ?)",
      now, actor.name, actor.id, action, target, detail);
}

void WalkAuditLog(Database& database, std::int64_t after,
                  const std::function<bool(std::int64_t id, const v1::AuditEntry&)>& visit) {
  for (Rows rows = database.Query("SELECT at, actor, actor_id, action, target, detail, id "
                                  "FROM audit_log WHERE id > ? ORDER BY id",
                                  after);
       rows.Next();) {
    v1::AuditEntry entry;
    *entry.mutable_at() = ToProto(rows.Time(0));
    entry.set_actor(rows.Text(1));
    entry.set_actor_id(rows.Text(2));
    entry.set_action(rows.Text(3));
    entry.set_target(rows.Text(4));
    entry.set_detail(rows.Text(5));
    if (!visit(rows.Integer(6), entry)) return;
  }
}

}  // namespace paddock::store
