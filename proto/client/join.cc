#include "proto/client/join.h"

#include <fmt/core.h>
#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#include <array>
#include <chrono>

#include "paddock/v1/enrolment.grpc.pb.h"
#include "proto/base/error.h"
#include "proto/base/proto_time.h"
#include "proto/client/channel.h"
#include "proto/client/route.h"
#include "proto/machine/computer.h"
#include "proto/wire/openssl.h"

namespace paddock {
namespace {

constexpr std::chrono::seconds kTimeout{10};

// The CA is public, so finding it in an unverified handshake proves nothing about the server. It
// only gives us the certificate to verify the next connection with.
std::string FetchPinnedCa(const v1::Invite& invite) {
  const OpenSslPtr<SSL_CTX> context(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  CheckOpenSsl(context != nullptr, "set up TLS");
  constexpr std::array<unsigned char, 3> kHttp2 = {2, 'h', '2'};
  SSL_CTX_set_alpn_protos(context.get(), kHttp2.data(), kHttp2.size());

  Route route = RouteTo(invite.address());
  BIO* socket = route.tunnel ? route.tunnel.release() : BIO_new_connect(invite.address().c_str());
  const OpenSslPtr<BIO> connection(BIO_push(BIO_new_ssl(context.get(), /*client=*/1), socket),
                                   BIO_free_all);
  if (BIO_do_connect_retry(connection.get(), kTimeout.count(), /*nap_milliseconds=*/20) != 1) {
    ERR_clear_error();
    throw Error(ErrorCode::kUnavailable,
                fmt::format("no coordinator answers at {}{}{}; check that `paddock serve` is "
                            "running, and listens on an address that this computer can reach",
                            invite.address(), route.proxy_fault.empty() ? "" : ", and ",
                            route.proxy_fault));
  }

  SSL* session = nullptr;
  BIO_get_ssl(connection.get(), &session);
  const STACK_OF(X509)* chain = SSL_get_peer_cert_chain(session);
  for (int i = 0; i < sk_X509_num(chain); ++i) {
    const X509& certificate = *sk_X509_value(chain, i);
    if (PinOf(certificate) == invite.ca_pin()) return ToPem(certificate);
  }
  throw Error(
      ErrorCode::kUnauthenticated,
      fmt::format("the server at {} is not the lab that made this invite", invite.address()));
}

}  // namespace

v1::Credentials JoinLab(const v1::Invite& invite, const std::string& private_key) {
  return JoinLabAs(UserAtComputer(), invite, private_key);
}

v1::Credentials JoinLabAs(const std::string& name, const v1::Invite& invite,
                          const std::string& private_key) {
  v1::Credentials credentials;
  credentials.set_address(invite.address());
  credentials.set_ca_certificate(FetchPinnedCa(invite));

  v1::EnrolRequest request;
  request.set_secret(invite.secret());
  request.set_certificate_request(MakeCertificateRequest(*KeyFromPem(private_key)));
  request.set_name(name);
  v1::EnrolResponse response;
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + kTimeout);
  ThrowIfFailed(
      v1::EnrolmentService::NewStub(OpenChannel(credentials))->Enrol(&context, request, &response));

  credentials.set_certificate(response.certificate());
  *credentials.mutable_renew_at() = response.renew_at();
  credentials.set_private_key(private_key);
  return credentials;
}

bool IsDueForRenewal(const v1::Credentials& credentials) {
  return WallNow() >= FromProto(credentials.renew_at());
}

v1::Credentials RenewCertificate(v1::Credentials credentials) {
  v1::RenewResponse response;
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + kTimeout);
  ThrowIfFailed(
      v1::EnrolmentService::NewStub(OpenChannel(credentials))->Renew(&context, {}, &response));
  credentials.set_certificate(response.certificate());
  *credentials.mutable_renew_at() = response.renew_at();
  return credentials;
}

}  // namespace paddock
