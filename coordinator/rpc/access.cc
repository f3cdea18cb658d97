#include "coordinator/rpc/access.h"

#include <fmt/core.h>
#include <grpc/grpc_security_constants.h>
#include <grpcpp/security/auth_metadata_processor.h>

#include <algorithm>

#include "proto/base/text.h"

namespace paddock {
namespace {

// gRPC sends the message as a header, and drops the answer if that is over 8 kB once escaped.
constexpr std::size_t kMaxStatusBytes = 2000;

}  // namespace

class Gate::BuiltInGuard : public grpc::AuthMetadataProcessor {
 public:
  explicit BuiltInGuard(Gate& gate) : gate_(&gate) {}

  [[nodiscard]] bool IsBlocking() const override { return false; }

  grpc::Status Process(const InputMetadata& metadata, grpc::AuthContext* context,
                       OutputMetadata* /*consumed*/, OutputMetadata* /*response*/) override {
    const auto path = metadata.find(":path");
    const auto under = [&](const char* prefix) {
      return path != metadata.end() && path->second.starts_with(prefix);
    };
    if (under("/paddock.v1.EnrolmentService/") || under("/grpc.health.v1.Health/")) {
      return grpc::Status::OK;
    }
    // A stranger is turned away before their message is read. Our own methods check the rest.
    if (under("/paddock.v1.") && !context->FindPropertyValues(GRPC_X509_CN_PROPERTY_NAME).empty()) {
      return grpc::Status::OK;
    }
    return Answer([&] { gate_->Authorise(*context, {kAgentRole, kOperatorRole, kViewerRole}); });
  }

 private:
  Gate* gate_;
};

Caller Gate::Authorise(const grpc::ServerContextBase& context,
                       std::initializer_list<std::string_view> roles) {
  return Authorise(*context.auth_context(), roles);
}

Caller Gate::Authorise(const grpc::AuthContext& context,
                       std::initializer_list<std::string_view> roles) try {
  const auto names = context.FindPropertyValues(GRPC_X509_CN_PROPERTY_NAME);
  if (names.size() != 1) {
    throw Error(ErrorCode::kUnauthenticated, "this call needs a certificate of the lab");
  }
  Caller caller = {.member = Member::FromCommonName({names[0].data(), names[0].size()})};
  caller.name = access_list_->Check(caller.member.id, caller.member.role);
  if (std::ranges::count(roles, caller.member.role) == 0) {
    throw Error(ErrorCode::kPermissionDenied, fmt::format("this needs the role {}, and yours is {}",
                                                          *roles.begin(), caller.member.role));
  }
  return caller;
} catch (const Error&) {
  CountRefusal();
  throw;
}

std::shared_ptr<grpc::AuthMetadataProcessor> Gate::GuardOfBuiltInServices() {
  return std::make_shared<BuiltInGuard>(*this);
}

CancelOnRevocation::CancelOnRevocation(AccessList& access_list, const std::string& member,
                                       const grpc::ServerContextBase& context)
    : target_(TargetOf(context)), open_(access_list, member, [target = target_] {
        const std::scoped_lock lock(target->mutex);
        if (target->context != nullptr) target->context->TryCancel();
      }) {}

CancelOnRevocation::~CancelOnRevocation() {
  const std::scoped_lock lock(target_->mutex);
  target_->context = nullptr;
}

std::shared_ptr<CancelOnRevocation::Target> CancelOnRevocation::TargetOf(
    const grpc::ServerContextBase& context) {
  auto target = std::make_shared<Target>();
  target->context = &context;
  return target;
}

grpc::Status ToStatus(const Error& error) {
  return {static_cast<grpc::StatusCode>(error.code()),
          ValidUtf8(std::string_view(error.what()).substr(0, kMaxStatusBytes))};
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
