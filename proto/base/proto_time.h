// Between std::chrono and protobuf's time messages.
#pragma once

#include <google/protobuf/duration.pb.h>
#include <google/protobuf/timestamp.pb.h>

#include <chrono>

namespace paddock {

using Duration = std::chrono::milliseconds;
using WallTime = std::chrono::sys_time<Duration>;

inline WallTime WallNow() { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }

google::protobuf::Duration ToProto(Duration duration);
google::protobuf::Timestamp ToProto(WallTime time);
Duration FromProto(const google::protobuf::Duration& duration);
WallTime FromProto(const google::protobuf::Timestamp& time);

}  // namespace paddock
