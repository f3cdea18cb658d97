#pragma once

#include <functional>

#include "coordinator/service/lab.h"
#include "paddock/v1/profile.pb.h"

namespace paddock {

// Does all of LabService.ProfileArms, on the caller's thread. `send` and `check` may throw, which
// ends the jobs.
void ProfileArms(Lab& lab, const Actor& actor, const v1::ProfileArmsRequest& request,
                 const std::function<void(const v1::ProfileArmsResponse&)>& send,
                 const std::function<void()>& check);

}  // namespace paddock
