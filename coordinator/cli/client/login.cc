#include "coordinator/cli/client/login.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <optional>

#include "coordinator/cli/views/terminal.h"
#include "proto/base/files.h"
#include "proto/base/json_file.h"
#include "proto/client/join.h"
#include "proto/wire/expiry.h"
#include "proto/wire/openssl.h"

namespace paddock {
namespace {

constexpr const char* kLogInAgain = "ask an operator for a new invite, and `paddock login` with it";

std::optional<std::string> KeyOf(const Login& login) {
  try {
    return ToPem(*KeyFromPem(login.Load().private_key()));
  } catch (const Error&) {
    return std::nullopt;
  }
}

v1::Credentials Enrol(const v1::Invite& invite, const std::optional<std::string>& earlier_key) {
  try {
    if (earlier_key) return JoinLab(invite, *earlier_key);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kFailedPrecondition) throw;
    Say("The lab refuses the key of your earlier login, so you join as a new member.");
  }
  return JoinLab(invite, ToPem(*MakeKey()));
}

}  // namespace

v1::Credentials Login::Load() const {
  v1::Credentials credentials;
  try {
    ReadJsonFile(file_, credentials);
    CertificateFromPem(credentials.certificate());
    KeyFromPem(credentials.private_key());
  } catch (const Error& error) {
    throw Error(ErrorCode::kDataLoss,
                fmt::format("the login in {} can't be used ({}); {}, or `paddock logout`",
                            file_.string(), error.what(), kLogInAgain));
  }
  return credentials;
}

v1::Credentials Login::LoadFresh() const {
  v1::Credentials credentials = Load();
  if (!IsDueForRenewal(credentials)) return credentials;
  RequireUnexpired(credentials);
  try {
    v1::Credentials renewed = RenewCertificate(credentials);
    // A login or logout meanwhile stands.
    if (Load().certificate() == credentials.certificate()) WriteJsonFile(file_, renewed);
    return renewed;
  } catch (const std::exception&) {
    // The certificate is still good, and the next command tries again.
    return credentials;
  }
}

void Login::Join(const v1::Invite& invite) const {
  // Before the invite is used up.
  MakePrivateFolder(file_.parent_path());
  WriteJsonFile(file_, Enrol(invite, KeyOf(*this)));
}

void RequireUnexpired(const v1::Credentials& credentials) {
  if (!HasExpired(*CertificateFromPem(credentials.certificate()))) return;
  throw Error(ErrorCode::kUnauthenticated,
              fmt::format("your login to the lab at {} has expired; {}", credentials.address(),
                          kLogInAgain));
}

Error ExplainRemoteFailure(const v1::Credentials& credentials, const Error& error, bool answers) {
  const std::string& address = credentials.address();
  if (error.code() == ErrorCode::kUnauthenticated) {
    return {error.code(), fmt::format("the lab at {} refuses your login ({}); {}", address,
                                      error.what(), kLogInAgain)};
  }
  if (answers) return error;
  if (absl::AsciiStrToLower(error.what()).find("handshake failed") != std::string::npos) {
    return {ErrorCode::kUnavailable,
            fmt::format("the server at {} is not the lab that you logged in to; if the lab was "
                        "set up anew, {}",
                        address, kLogInAgain)};
  }
  return {ErrorCode::kUnavailable, fmt::format("the lab at {} does not answer ({}); check the "
                                               "network and that `paddock serve` runs there, "
                                               "or name a lab on this computer with --data",
                                               address, error.what())};
}

}  // namespace paddock
