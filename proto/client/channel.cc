#include "proto/client/channel.h"

#include <absl/strings/escaping.h>
#include <absl/synchronization/mutex.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <cstdlib>

#include "proto/base/error.h"
#include "proto/client/route.h"

namespace paddock {

void ConfigureGrpc() {
  setenv("GRPC_VERBOSITY", "NONE", /*replace=*/0);
  // gRPC's default, c-ares, has no mDNS, and a Mac's usual name ends in `.local`.
  setenv("GRPC_DNS_RESOLVER", "native", /*replace=*/0);
  // Debian builds Abseil with this debugging aid on, and every one of gRPC's locks pays for it.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
}

std::shared_ptr<grpc::Channel> OpenChannel(const v1::Credentials& credentials, Pings pings) {
  grpc::ChannelArguments arguments;
  arguments.SetSslTargetNameOverride(kCoordinatorName);
  arguments.SetMaxReceiveMessageSize(kMaxMessageBytes);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_CHANNELZ, 0);
  arguments.SetInt(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  arguments.SetInt(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, kWindowBytes);
  // Callers repeat calls themselves, and need no second copy of each message kept for it.
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  // In effect, the time that a handshake may take. After a restart, a large fleet's handshakes
  // queue for longer than the default of 20 s, and one that is given up is work wasted.
  arguments.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, 45'000);
  if (pings == Pings::kYes) {
    arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveMs);
    arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kKeepaliveMs);
    // Newer gRPC gives a ping that is never answered a minute.
    arguments.SetInt("grpc.http2.ping_timeout_ms", kKeepaliveMs);
    // A call that only reads would otherwise stop pinging after two.
    arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  }
  const Route route = RouteTo(credentials.address());
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, route.proxy.empty() ? 0 : 1);
  if (!route.proxy.empty()) arguments.SetString(GRPC_ARG_HTTP_PROXY, route.proxy);
  if (!route.login.empty()) {
    // Not in the URL, where gRPC takes an escaped @ for the end of the password.
    arguments.SetString("grpc.http_connect_headers",
                        "Proxy-Authorization:Basic " + absl::Base64Escape(route.login));
  }
  return grpc::CreateCustomChannel(
      credentials.address(),
      grpc::SslCredentials({.pem_root_certs = credentials.ca_certificate(),
                            .pem_private_key = credentials.private_key(),
                            .pem_cert_chain = credentials.certificate()}),
      arguments);
}

void ThrowIfFailed(const grpc::Status& status) {
  if (!status.ok()) {
    throw Error(static_cast<ErrorCode>(status.error_code()), status.error_message());
  }
}

}  // namespace paddock
