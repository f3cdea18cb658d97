#include "proto/base/proto_time.h"

#include <google/protobuf/util/time_util.h>

namespace paddock {

using google::protobuf::util::TimeUtil;

google::protobuf::Duration ToProto(Duration duration) {
  return TimeUtil::MillisecondsToDuration(duration.count());
}

google::protobuf::Timestamp ToProto(WallTime time) {
  return TimeUtil::MillisecondsToTimestamp(time.time_since_epoch().count());
}

Duration FromProto(const google::protobuf::Duration& duration) {
  return Duration(TimeUtil::DurationToMilliseconds(duration));
}

WallTime FromProto(const google::protobuf::Timestamp& time) {
  return WallTime(Duration(TimeUtil::TimestampToMilliseconds(time)));
}

}  // namespace paddock
