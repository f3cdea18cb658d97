#pragma once

#include <grpcpp/channel.h>

#include <memory>

#include "paddock/v1/lab.grpc.pb.h"
#include "proto/client/channel.h"

namespace paddock::bench {

using LabStub = v1::LabService::Stub;

template <typename Request, typename Response>
using StreamMethod = std::unique_ptr<grpc::ClientReader<Response>> (LabStub::*)(
    grpc::ClientContext*, const Request&);

// To its last row. Gives the number of rows.
template <typename Request, typename Response>
int ReadStream(LabStub& stub, StreamMethod<Request, Response> method, const Request& request) {
  grpc::ClientContext context;
  const auto reader = (stub.*method)(&context, request);
  int rows = 0;
  for (Response response; reader->Read(&response);) ++rows;
  ThrowIfFailed(reader->Finish());
  return rows;
}

}  // namespace paddock::bench
