// gRPC-Web to gRPC, for the methods of LabService that change nothing, and the few that steer.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "proto/base/error.h"
#include "proto/http_server/web_request.h"

namespace grpc {
class Channel;
}  // namespace grpc

namespace paddock {

// Calls `work` with a channel to the lab, as one member. Where that throws because the channel
// broke, it may call it again with another.
using LabLine =
    std::function<void(const std::function<void(const std::shared_ptr<grpc::Channel>&)>& work)>;

bool IsLabCall(const WebRequest& request);

// The lab decides what the member may see and do. The answer is whole before any of it is sent.
WebResponse ForwardCall(const WebRequest& request, const LabLine& line);

WebResponse RefuseCall(const Error& error);

}  // namespace paddock
