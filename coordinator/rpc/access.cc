#include "coordinator/rpc/access.h"

#include <fmt/core.h>
#include <grpc/grpc_security_constants.h>

#include "coordinator/identity/authority.h"
#include "proto/common/text.h"

namespace paddock {
namespace {

// gRPC sends the message as a header, and drops the answer if that is over 8 kB once escaped.
constexpr std::size_t kMaxMessageBytes = 2000;

}  // namespace

std::string Authorise(const grpc::ServerContextBase& context, std::string_view role) {
  const auto names = context.auth_context()->FindPropertyValues(GRPC_X509_CN_PROPERTY_NAME);
  if (names.size() != 1) {
    throw Error(ErrorCode::kUnauthenticated, "this call needs a certificate of the lab");
  }
  Member member = Member::FromCommonName({names[0].data(), names[0].size()});
  if (member.role != role) {
    throw Error(ErrorCode::kPermissionDenied, fmt::format("only an {} may make this call", role));
  }
  return std::move(member.id);
}

grpc::Status ToStatus(const Error& error) {
  return {static_cast<grpc::StatusCode>(error.code()),
          ValidUtf8(std::string_view(error.what()).substr(0, kMaxMessageBytes))};
}

grpc::Status Answer(const std::function<void()>& handler) {
  try {
    handler();
    return grpc::Status::OK;
  } catch (const Error& error) {
    return ToStatus(error);
  } catch (const std::exception& error) {
    return ToStatus(Error(ErrorCode::kInternal, error.what()));
  }
}

}  // namespace paddock
