#include <grpc/grpc_security_constants.h>
#include <openssl/x509.h>

#include <mutex>
#include <unordered_map>

#include "coordinator/rpc/access.h"
#include "coordinator/rpc/services.h"
#include "coordinator/service/lab.h"
#include "paddock/v1/enrolment.grpc.pb.h"

namespace paddock {
namespace {

constexpr std::size_t kMaxRequestBytes = std::size_t{16} << 10;
// Only failures count, since a whole rack may join from behind one address.
constexpr Rate kFailureRate = {.per_second = 1, .burst = 20};

// Slows down those who keep failing to enrol, by address. Thread-safe.
class FailureLimit {
 public:
  void Check(const std::string& address) {
    const std::scoped_lock lock(mutex_);
    const auto known = by_address_.find(address);
    if (known == by_address_.end() || known->second.HasRoom(RateLimit::Clock::now())) return;
    throw Error(ErrorCode::kResourceExhausted,
                "too many enrolments from this address have failed; try again in a few seconds");
  }

  void Count(const std::string& address) {
    const std::scoped_lock lock(mutex_);
    const RateLimit::Clock::time_point now = RateLimit::Clock::now();
    std::erase_if(by_address_, [&](const auto& entry) { return entry.second.IsUnused(now); });
    by_address_.try_emplace(address, kFailureRate).first->second.Use(now);
  }

 private:
  std::mutex mutex_;
  std::unordered_map<std::string, RateLimit> by_address_;
};

class EnrolmentService : public v1::EnrolmentService::Service {
 public:
  EnrolmentService(Lab& lab, Gate& gate) : lab_(&lab), gate_(&gate) {}

  grpc::Status Enrol(grpc::ServerContext* context, const v1::EnrolRequest* request,
                     v1::EnrolResponse* response) override {
    const std::string peer = context->peer();
    const std::string address = peer.substr(0, peer.rfind(':'));
    const grpc::Status status = Answer([&] {
      failures_.Check(address);
      if (request->ByteSizeLong() > kMaxRequestBytes) {
        throw Error(ErrorCode::kInvalidArgument, "a request to enrol is at most 16 KiB");
      }
      *response = lab_->membership().Enrol(*request);
    });
    if (!status.ok()) gate_->CountRefusal();
    if (status.error_code() == grpc::PERMISSION_DENIED ||
        status.error_code() == grpc::INVALID_ARGUMENT) {
      failures_.Count(address);
    }
    return status;
  }

  grpc::Status Renew(grpc::ServerContext* context, const v1::RenewRequest* /*request*/,
                     v1::RenewResponse* response) override {
    return Answer([&] {
      const Caller caller = gate_->Authorise(*context, {kAgentRole, kOperatorRole, kViewerRole});
      const grpc::string_ref pem =
          context->auth_context()->FindPropertyValues(GRPC_X509_PEM_CERT_PROPERTY_NAME).at(0);
      const Certificate shown = CertificateFromPem({pem.data(), pem.size()});
      *response = lab_->membership().Renew(caller.member, *X509_get0_pubkey(shown.get()));
    });
  }

 private:
  Lab* lab_;
  Gate* gate_;
  FailureLimit failures_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeEnrolmentService(Lab& lab, Gate& gate) {
  return std::make_unique<EnrolmentService>(lab, gate);
}

}  // namespace paddock
