#include "agent/os/posix/acting_as.h"

#include <grp.h>
#include <unistd.h>

#include <cstdlib>

#include "proto/base/descriptor.h"
#include "proto/base/error.h"

namespace paddock::agent {

ActingAs::ActingAs(uid_t user, gid_t group) : own_group_(getegid()) {
  if (geteuid() != 0 || user == 0) return;
  own_groups_.resize(getgroups(0, nullptr));
  const bool left_groups =
      getgroups(static_cast<int>(own_groups_.size()), own_groups_.data()) >= 0 &&
      setgroups(1, &group) == 0;
  changed_ = left_groups;
  if (left_groups && setegid(group) == 0 && seteuid(user) == 0) return;
  const int cause = errno;
  Restore();
  ThrowSystemError("act as user " + std::to_string(user), cause);
}

void ActingAs::Restore() {
  if (!changed_) return;
  // The real user is still root, so this can't fail.
  if (seteuid(0) != 0 || setegid(own_group_) != 0 ||
      setgroups(own_groups_.size(), own_groups_.data()) != 0) {
    std::abort();
  }
}

}  // namespace paddock::agent
