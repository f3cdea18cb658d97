#pragma once

#include "coordinator/rpc/lab_calls.h"
#include "coordinator/service/profiles/profiler.h"

namespace paddock {

class ProfileCalls : public virtual LabCalls {
 public:
  grpc::Status ProfileArms(grpc::ServerContext* context, const v1::ProfileArmsRequest* request,
                           grpc::ServerWriter<v1::ProfileArmsResponse>* writer) override {
    return ForOperator(context, [&](const Actor& actor) {
      const auto send = [&](const v1::ProfileArmsResponse& part) {
        RequireCaller(writer->Write(part));
      };
      paddock::ProfileArms(lab(), actor, *request, send, CallerCheck(context));
    });
  }
};

}  // namespace paddock
