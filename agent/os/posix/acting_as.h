#pragma once

#include <sys/types.h>

#include <vector>

namespace paddock::agent {

// While this lives, a process of root's has only another user's rights to files, and what it makes
// is theirs. It changes nothing for any other process.
class ActingAs {
 public:
  ActingAs(uid_t user, gid_t group);
  ActingAs(const ActingAs&) = delete;
  ActingAs& operator=(const ActingAs&) = delete;
  ~ActingAs() { Restore(); }

 private:
  void Restore();

  bool changed_ = false;
  gid_t own_group_;
  std::vector<gid_t> own_groups_;
};

}  // namespace paddock::agent
