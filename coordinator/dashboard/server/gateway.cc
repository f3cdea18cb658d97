#include "coordinator/dashboard/server/gateway.h"

#include <fmt/core.h>
#include <google/protobuf/descriptor.pb.h>
#include <grpcpp/channel.h>
#include <grpcpp/generic/generic_stub.h>

#include <algorithm>
#include <array>

#include "paddock/v1/lab.pb.h"
#include "proto/client/channel.h"

namespace paddock {
namespace {

constexpr std::string_view kService = "/paddock.v1.LabService/";
constexpr const char* kContentType = "application/grpc-web+proto";
constexpr std::size_t kFrameHeaderBytes = 5;
constexpr char kMessageFrame = 0;
constexpr char kTrailerFrame = '\x80';
constexpr std::size_t kMaxAnswerBytes = 64 << 20;
constexpr std::chrono::seconds kCallLimit{60};
// A browser's session is easier to steal than a key, so it can't run code or let anybody in.
constexpr auto kSteering = std::to_array<std::string_view>(
    {"PauseCampaign", "ResumeCampaign", "CancelCampaign", "DrainDevices", "ResumeDevices"});

void AppendFrameHeader(char kind, std::size_t length, std::string& body) {
  body += kind;
  for (const int shift : {24, 16, 8, 0}) body += static_cast<char>(length >> shift);
}

void AppendTrailer(int code, std::string_view message, std::string& body) {
  std::string trailer = fmt::format("grpc-status: {}\r\ngrpc-message: ", code);
  for (const unsigned char byte : message) trailer += fmt::format("%{:02X}", byte);
  AppendFrameHeader(kTrailerFrame, trailer.size(), body);
  body += trailer;
}

bool ChangesNothing(const std::string& name) {
  const auto* method = v1::GetCampaignRequest::descriptor()
                           ->file()
                           ->FindServiceByName("LabService")
                           ->FindMethodByName(name);
  return method != nullptr &&
         method->options().idempotency_level() == google::protobuf::MethodOptions::NO_SIDE_EFFECTS;
}

// Gives the answer's messages, in frames.
std::string Call(const std::shared_ptr<grpc::Channel>& channel, const WebRequest& request) {
  grpc::CompletionQueue queue;
  const auto succeeded = [&] {
    void* tag = nullptr;
    bool ok = false;
    return queue.Next(&tag, &ok) && ok;
  };
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + kCallLimit);
  const auto call = grpc::GenericStub(channel).PrepareCall(&context, request.path(), &queue);
  call->StartCall(&queue);
  std::string frames;
  if (succeeded()) {
    const grpc::Slice message(request.body.substr(kFrameHeaderBytes));
    call->WriteLast(grpc::ByteBuffer(&message, 1), {}, &queue);
    // A refusal may come first, and Finish then has it.
    succeeded();
    grpc::ByteBuffer answer;
    for (grpc::Slice bytes; frames.size() <= kMaxAnswerBytes;) {
      call->Read(&answer, &queue);
      if (!succeeded()) break;
      AppendFrameHeader(kMessageFrame, answer.Length(), frames);
      if (answer.DumpToSingleSlice(&bytes).ok()) frames.append(bytes.begin(), bytes.end());
    }
  }
  if (frames.size() > kMaxAnswerBytes) context.TryCancel();
  grpc::Status status;
  call->Finish(&status, &queue);
  succeeded();
  if (frames.size() > kMaxAnswerBytes) {
    throw Error(ErrorCode::kResourceExhausted,
                "that is over 64 MiB, too much for a page; use the command line or the API");
  }
  ThrowIfFailed(status);
  return frames;
}

}  // namespace

bool IsLabCall(const WebRequest& request) {
  return request.method == "POST" && request.path().starts_with(kService);
}

WebResponse ForwardCall(const WebRequest& request, const LabLine& line) try {
  const std::string method = request.path().substr(kService.size());
  if (!ChangesNothing(method) && std::ranges::count(kSteering, method) == 0) {
    throw Error(ErrorCode::kPermissionDenied,
                "the dashboard can't do that; use the command line or the API");
  }
  if (request.body.size() < kFrameHeaderBytes || request.body.front() != kMessageFrame) {
    throw Error(ErrorCode::kInvalidArgument, "the body must be one message in gRPC-Web's framing");
  }
  WebResponse response = {.headers = {{"Content-Type", kContentType}}};
  line([&](const auto& channel) { response.body = Call(channel, request); });
  AppendTrailer(0, "", response.body);
  return response;
} catch (const Error& error) {
  return RefuseCall(error);
}

WebResponse RefuseCall(const Error& error) {
  WebResponse response = {.headers = {{"Content-Type", kContentType}}};
  AppendTrailer(static_cast<int>(error.code()), error.what(), response.body);
  return response;
}

}  // namespace paddock
