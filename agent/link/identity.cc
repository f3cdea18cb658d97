#include "agent/link/identity.h"

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/x509.h>

#include <optional>

#include "agent/log.h"
#include "proto/common/files.h"
#include "proto/common/invite_token.h"
#include "proto/common/join.h"
#include "proto/common/json_file.h"
#include "proto/common/openssl.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;

constexpr const char* kJoinAgain =
    "get a new invite with `paddock invite`, and run `paddock-agent join` with it";

// What is wrong with the certificate, as far as it can be told without the coordinator.
std::optional<std::string> FaultOf(const v1::Credentials& credentials) {
  try {
    const Certificate own = CertificateFromPem(credentials.certificate());
    const Certificate authority = CertificateFromPem(credentials.ca_certificate());
    if (X509_verify(own.get(), X509_get0_pubkey(authority.get())) != 1) {
      ERR_clear_error();
      return "is from another lab";
    }
    if (X509_cmp_current_time(X509_get0_notAfter(own.get())) <= 0) return "has expired";
    if (X509_cmp_current_time(X509_get0_notBefore(own.get())) > 0) {
      return "is not valid yet by this computer's clock";
    }
    return std::nullopt;
  } catch (const Error&) {
    return "is damaged";
  }
}

}  // namespace

Identity::Identity(const fs::path& data_folder)
    : key_file_(data_folder / "key.pem"), credentials_file_(data_folder / "credentials.json") {}

bool Identity::HasJoined() const { return fs::exists(credentials_file_); }

v1::Credentials Identity::Load() const {
  v1::Credentials credentials;
  ReadJsonFile(credentials_file_, credentials);
  credentials.set_private_key(ReadFile(key_file_));
  return credentials;
}

v1::Credentials Identity::Join(const v1::Invite& invite) const {
  v1::Credentials credentials = JoinLab(invite, LoadOrMakeKey());
  v1::Credentials without_key = credentials;
  without_key.clear_private_key();
  WriteJsonFile(credentials_file_, without_key);
  return credentials;
}

v1::Credentials Identity::ForLocalLab(const fs::path& lab_folder, bool refused) const {
  if (!fs::exists(lab_folder / kEndpointFile)) {
    throw Error(ErrorCode::kUnavailable,
                fmt::format("no coordinator runs in {0}; start one with `paddock --data {0} serve`",
                            lab_folder.string()));
  }
  v1::Endpoint endpoint;
  ReadJsonFile(lab_folder / kEndpointFile, endpoint);
  const v1::Credentials& lab = endpoint.operator_credentials();

  if (!refused && HasJoined()) {
    try {
      v1::Credentials credentials = Load();
      credentials.set_address(lab.address());
      credentials.set_ca_certificate(lab.ca_certificate());
      if (!FaultOf(credentials)) return credentials;
    } catch (const Error& error) {
      LogWarning(fmt::format("{}; joining the lab again", error.what()));
    }
  }
  v1::Invite invite = DecodeToken(endpoint.agent_token());
  invite.set_address(lab.address());
  return Join(invite);
}

std::string Identity::LoadOrMakeKey() const {
  if (!fs::exists(key_file_)) WriteFileDurably(key_file_, ToPem(*MakeKey()));
  return ReadFile(key_file_);
}

std::string ExplainFailedConnection(const v1::Credentials& credentials, const Error& error) {
  const std::string& address = credentials.address();
  const std::string_view reason = error.what();
  const auto says = [&](std::string_view words) { return reason.find(words) != std::string::npos; };
  if (const std::optional<std::string> fault = FaultOf(credentials)) {
    return fmt::format("this agent's certificate {}; {}", *fault, kJoinAgain);
  }
  if (IsRefusedIdentity(error)) {
    return fmt::format("the lab at {} refuses this agent ({}); {}", address, reason, kJoinAgain);
  }
  if (says("handshake failed") || says("Handshake failed")) {
    return fmt::format(
        "the server at {} is not the lab that this agent joined; if the lab was set "
        "up anew, {}",
        address, kJoinAgain);
  }
  if (says("Socket closed")) {
    return fmt::format(
        "the coordinator at {} hung up, as it does when it stops or rejects a "
        "certificate; if this lasts, check both clocks, or {}",
        address, kJoinAgain);
  }
  return fmt::format("can't attend the coordinator at {}: {}", address, reason);
}

}  // namespace paddock::agent
