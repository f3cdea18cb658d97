#include "coordinator/cli/commands/api_bundle.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/str_replace.h>
#include <absl/time/time.h>
#include <fmt/core.h>

#include "coordinator/campaign/spec/limits.h"
#include "coordinator/cli/client/interrupt.h"
#include "coordinator/cli/client/lab_session.h"
#include "proto/base/files.h"
#include "proto/base/proto_time.h"
#include "proto/base/text.h"
#include "proto/client/join.h"
#include "proto/wire/expiry.h"
#include "proto/wire/invite_token.h"
#include "proto/wire/openssl.h"

namespace paddock {
namespace {

namespace fs = std::filesystem;

// It is used at once, and nobody sees it.
constexpr std::chrono::minutes kInviteLife{1};

void ClaimFolder(const fs::path& destination) {
  const bool taken = fs::exists(fs::symlink_status(destination)) &&
                     !(fs::is_directory(destination) && fs::is_empty(destination));
  if (!taken) MakePrivateFolder(destination);
  // Of two commands that start at once, only one makes this.
  if (taken || !fs::create_directory(destination / "proto")) {
    throw Error(ErrorCode::kFailedPrecondition,
                fmt::format("{} is not an empty folder; name a new one for each bundle",
                            destination.string()));
  }
}

std::string MemberNameFor(const fs::path& destination) {
  const std::string name = "bundle:" + Printable(fs::canonical(destination).filename().string());
  return ValidUtf8(name.substr(0, kMaxNameBytes));
}

std::string ExpiryText(const std::string& certificate) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%SZ",
                          absl::FromChrono(ExpiryOf(*CertificateFromPem(certificate))),
                          absl::UTCTimeZone());
}

v1::Credentials Enrol(const LabSession& session, const std::string& role, const std::string& name) {
  v1::CreateInviteRequest request;
  request.set_role(role);
  *request.mutable_life() = ToProto(kInviteLife);
  v1::Invite invite = DecodeToken(session.client().Send(request).token());
  // The address that the lab gives to others may not work from here.
  const std::string advertised = invite.address();
  invite.set_address(session.address());
  v1::Credentials credentials = JoinLabAs(name, invite, ToPem(*MakeKey()));
  credentials.set_address(advertised);
  return credentials;
}

}  // namespace

ApiBundle WriteApiBundle(const LabFolder& lab, const std::string& role,
                         const fs::path& destination) {
  const fs::path source = ShareFolder() / "api";
  const std::string readme = ReadFile(source / "README.md");
  const LabSession session(lab, Need::kServe);

  const OnInterrupt go_on;
  const bool was_there = fs::exists(destination);
  ClaimFolder(destination);
  absl::Cleanup undo = [&] {
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(destination, ignored)) {
      fs::remove_all(entry, ignored);
    }
    if (!was_there) fs::remove(destination, ignored);
  };
  fs::permissions(destination, fs::perms::owner_all);
  // So that `git add .` in a folder above can't publish the key.
  WriteFileDurably(destination / ".gitignore", "*\n");
  fs::copy(source, destination, fs::copy_options::recursive);

  const std::string name = MemberNameFor(destination);
  v1::Credentials credentials;
  try {
    credentials = Enrol(session, role, name);
  } catch (const Error& error) {
    throw session.Explain(error, session.WasCutOff(error));
  }
  ApiBundle bundle = {.address = credentials.address(),
                      .member_id = MemberIdOf(*KeyFromPem(credentials.private_key())),
                      .member_name = name,
                      .expires_at = ExpiryText(credentials.certificate())};
  WriteFileDurably(destination / "README.md",
                   absl::StrReplaceAll(readme, {{"{address}", bundle.address},
                                                {"{role}", role},
                                                {"{expires}", bundle.expires_at},
                                                {"{member}", bundle.member_id}}));
  WriteFileDurably(destination / "address", bundle.address + "\n");
  WriteFileDurably(destination / "ca.pem", credentials.ca_certificate());
  WriteFileDurably(destination / "certificate.pem", credentials.certificate());
  WriteFileDurably(destination / "key.pem", credentials.private_key());
  std::move(undo).Cancel();
  return bundle;
}

}  // namespace paddock
