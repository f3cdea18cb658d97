#include "agent/connection/refusal.h"

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/x509.h>

#include <ctime>

#include "proto/wire/expiry.h"
#include "proto/wire/openssl.h"

namespace paddock::agent {
namespace {

constexpr const char* kJoinAgain =
    "get a new invite with `paddock invite`, and run `paddock-agent join` with it";

}  // namespace

std::optional<std::string> FaultOf(const v1::Credentials& credentials) {
  try {
    const Certificate own = CertificateFromPem(credentials.certificate());
    const Certificate authority = CertificateFromPem(credentials.ca_certificate());
    if (X509_verify(own.get(), X509_get0_pubkey(authority.get())) != 1) {
      ERR_clear_error();
      return "is from another lab";
    }
    if (HasExpired(*own)) return "has expired";
    if (ASN1_TIME_cmp_time_t(X509_get0_notBefore(own.get()), std::time(nullptr)) > 0) {
      return "is not valid yet by this computer's clock";
    }
    return std::nullopt;
  } catch (const Error&) {
    return "is damaged";
  }
}

std::string ExplainFailedConnection(const v1::Credentials& credentials, const Error& error) {
  const std::string& address = credentials.address();
  const std::string_view reason = error.what();
  const auto says = [&](std::string_view words) { return reason.find(words) != std::string::npos; };
  if (const std::optional<std::string> fault = FaultOf(credentials)) {
    return fmt::format("this agent's certificate {}; {}", *fault, kJoinAgain);
  }
  if (IsRefusedIdentity(error)) {
    return fmt::format(
        "the lab at {} has revoked this agent or does not know it ({}); to be let in again, {}",
        address, reason, kJoinAgain);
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
