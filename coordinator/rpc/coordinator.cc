#include "coordinator/rpc/coordinator.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <fmt/core.h>
#include <grpcpp/impl/service_type.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "coordinator/lab/lab.h"
#include "coordinator/rpc/services.h"
#include "proto/common/channel.h"
#include "proto/common/json_file.h"

namespace paddock {
namespace {

constexpr int kKeepaliveMs = 30'000;

struct Hosts {
  // How this computer, and how others, reach the listener.
  std::string local;
  std::string advertised;
};

std::string Unbracketed(const std::string& host) {
  return host.starts_with('[') && host.ends_with(']') ? host.substr(1, host.size() - 2) : host;
}

bool IsHost(const std::string& host) {
  const std::string bare = Unbracketed(host);
  return !bare.empty() && std::ranges::all_of(bare, [&](char letter) {
    return absl::ascii_isalnum(letter) || letter == '.' || letter == '-' || letter == '_' ||
           (letter == ':' && bare != host);
  });
}

std::string ComputerName() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

Hosts HostsOf(const CoordinatorOptions& options) {
  const std::size_t colon = options.listen.rfind(':');
  const std::string host = options.listen.substr(0, colon);
  std::uint32_t port = 0;
  if (colon == std::string::npos || !IsHost(host) ||
      !absl::SimpleAtoi(options.listen.substr(colon + 1), &port) || port > UINT16_MAX) {
    throw Error(ErrorCode::kInvalidArgument, "--listen takes HOST:PORT, such as 0.0.0.0:7447");
  }
  if (!options.advertise.empty() && !IsHost(options.advertise)) {
    throw Error(ErrorCode::kInvalidArgument,
                "--advertise takes a host with no port, such as lab.example or [fd00::1]");
  }
  const bool everywhere = host == "0.0.0.0" || host == "[::]";
  const std::string usual = everywhere ? ComputerName() : host;
  return {.local = everywhere ? "127.0.0.1" : host,
          .advertised = options.advertise.empty() ? usual : options.advertise};
}

std::shared_ptr<grpc::ServerCredentials> ServerCredentials(const Authority& authority,
                                                           const Hosts& hosts) {
  const Key key = MakeKey();
  const std::string certificate = authority.IssueToServer(
      {"localhost", Unbracketed(hosts.local), Unbracketed(hosts.advertised)}, *key);
  grpc::SslServerCredentialsOptions options(GRPC_SSL_REQUEST_CLIENT_CERTIFICATE_AND_VERIFY);
  options.pem_root_certs = authority.certificate();
  // With the CA, which a joining agent knows only by its pin.
  options.pem_key_cert_pairs.push_back(
      {.private_key = ToPem(*key), .cert_chain = certificate + authority.certificate()});
  return grpc::SslServerCredentials(options);
}

v1::Credentials OperatorCredentials(const Authority& authority, const std::string& address) {
  const Key key = MakeKey();
  v1::Credentials credentials;
  credentials.set_address(address);
  credentials.set_ca_certificate(authority.certificate());
  credentials.set_certificate(
      authority.IssueToMember({.role = std::string(kOperatorRole), .id = "local"}, *key));
  credentials.set_private_key(ToPem(*key));
  return credentials;
}

}  // namespace

std::unique_ptr<Coordinator> Coordinator::TryStart(const CoordinatorOptions& options) {
  HostsOf(options);
  MakePrivateFolder(options.folder);
  File lock = File::OpenToAppend(options.folder / "lock");
  if (!lock.TryLock()) return nullptr;
  return std::make_unique<Coordinator>(std::move(lock), options);
}

Coordinator::Coordinator(File lock, const CoordinatorOptions& options)
    : lock_(std::move(lock)), endpoint_file_(options.folder / kEndpointFile) {
  std::filesystem::remove(endpoint_file_);
  const Hosts hosts = HostsOf(options);
  lab_ = std::make_unique<Lab>(options.folder, options.share_folder,
                               /*serves_all=*/options.purpose == v1::Endpoint::PURPOSE_SERVE);
  std::promise<std::string> advertised;
  advertised_ = advertised.get_future().share();
  services_.push_back(MakeAgentService(*lab_));
  services_.push_back(MakeEnrolmentService(*lab_));
  services_.push_back(MakeLabService(*lab_, [address = advertised_] { return address.get(); }));

  grpc::ServerBuilder builder;
  // Otherwise a second server would silently share the port.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  // An agent that loses power closes nothing.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveMs);
  builder.SetMaxReceiveMessageSize(kMaxMessageBytes);
  int port = 0;
  builder.AddListeningPort(options.listen, ServerCredentials(lab_->authority(), hosts), &port);
  for (const auto& service : services_) builder.RegisterService(service.get());
  server_ = builder.BuildAndStart();
  if (!server_) {
    throw Error(ErrorCode::kInternal,
                fmt::format("can't listen on {}: the port is taken, or the host is not this "
                            "computer; choose another with --listen",
                            options.listen));
  }
  advertised.set_value(fmt::format("{}:{}", hosts.advertised, port));

  const std::string address = fmt::format("{}:{}", hosts.local, port);
  endpoint_.set_purpose(options.purpose);
  *endpoint_.mutable_operator_credentials() = OperatorCredentials(lab_->authority(), address);
  if (options.takes_local_agent) endpoint_.set_agent_token(lab_->Invite(address).token());
  WriteJsonFile(endpoint_file_, endpoint_);
}

Coordinator::~Coordinator() {
  std::error_code ignored;
  std::filesystem::remove(endpoint_file_, ignored);
  // Agents' streams never end by themselves, and every call is safe to repeat.
  server_->Shutdown(std::chrono::system_clock::now());
}

}  // namespace paddock
