#include "agent/devices/ios/authority.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <arpa/inet.h>
#include <fmt/core.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <utility>

#include "agent/base/plist.h"
#include "proto/base/error.h"
#include "proto/base/files.h"
#include "proto/base/random_id.h"
#include "proto/base/text.h"
#include "proto/wire/certificate.h"
#include "proto/wire/digest.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::days kAuthorityLife{3650};
// Under both of Apple's limits, 825 days and 398.
constexpr std::chrono::days kServerLife{365};
// A kind of name with no constraint would be open, so each gets at least this, which never exists.
constexpr const char* kNoName = "paddock.invalid";

bool IsAddress(const std::string& host) {
  in_addr address = {};
  return inet_pton(AF_INET, host.c_str(), &address) == 1;
}

// A constraint also admits all below its name, so a bare "local" or "com" is refused.
bool IsHost(const std::string& host) {
  const auto fits = [](char letter) {
    return absl::ascii_islower(letter) || absl::ascii_isdigit(letter) || letter == '-' ||
           letter == '.';
  };
  return host == "localhost" ||
         (host.size() <= 200 && std::ranges::all_of(host, fits) && absl::StrContains(host, ".") &&
          !absl::StrContains("." + host + ".", ".."));
}

std::string Constraints(const std::string& host) {
  const std::string own =
      IsAddress(host)
          ? fmt::format("permitted;IP:{}/255.255.255.255,permitted;DNS:{}", host, kNoName)
          : fmt::format("permitted;DNS:{},excluded;IP:0.0.0.0/0.0.0.0", host);
  return fmt::format("critical,{0},excluded;IP:::/::,permitted;email:{1},permitted;URI:{1}", own,
                     kNoName);
}

void MakeAuthority(const fs::path& file, const std::string& name, const std::string& host) {
  const Key key = MakeKey();
  const Certificate certificate =
      IssueCertificate(name, *key, kAuthorityLife,
                       {{NID_basic_constraints, "critical,CA:TRUE,pathlen:0"},
                        {NID_key_usage, "critical,keyCertSign"},
                        {NID_ext_key_usage, "serverAuth"},
                        {NID_name_constraints, Constraints(host)},
                        {NID_subject_key_identifier, "hash"}},
                       nullptr, *key);
  MakePrivateFolder(file.parent_path());
  const fs::path draft = file.parent_path() / RandomId();
  WriteFileDurably(draft, ToPem(*key) + ToPem(*certificate));
  // Unlike a rename, a link never replaces one that another process has just made and exported.
  std::error_code exists;
  fs::create_hard_link(draft, file, exists);
  if (!fs::exists(file)) RenameDurably(draft, file);
  fs::remove(draft);
}

std::string UuidOf(const std::string& bytes) {
  const std::string hex = Sha256Hex(bytes);
  return fmt::format("{}-{}-4{}-8{}-{}", hex.substr(0, 8), hex.substr(8, 4), hex.substr(12, 3),
                     hex.substr(15, 3), hex.substr(18, 12));
}

}  // namespace

PhoneAuthority::PhoneAuthority(const fs::path& folder, std::string host) : host_(std::move(host)) {
  if (!IsHost(host_)) {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("phones can't reach this computer as \"{}\"; set PADDOCK_PHONE_HOST to "
                            "its full name, such as mini.local, or to its IPv4 address",
                            Printable(host_)));
  }
  const fs::path file = folder / (host_ + ".pem");
  if (!fs::exists(file)) MakeAuthority(file, name(), host_);
  const std::string pem = ReadFile(file);
  key_ = KeyFromPem(pem);
  certificate_ = CertificateFromPem(pem);
}

// A common name has at most 64 letters.
std::string PhoneAuthority::name() const { return fmt::format("Paddock on {:.53}", host_); }

std::string PhoneAuthority::IssueToServer() const {
  const Key key = MakeKey();
  // Without a DNS name, some verifiers hold the common name against the constraints.
  const std::string names =
      IsAddress(host_) ? fmt::format("IP:{},DNS:{}", host_, kNoName) : "DNS:" + host_;
  CertificateExtensions extensions = LeafExtensions("serverAuth");
  extensions.emplace_back(NID_subject_alt_name, names);
  return ToPem(*key) + ToPem(*IssueCertificate("Paddock agent", *key, kServerLife, extensions,
                                               certificate_.get(), *key_));
}

std::string PhoneAuthority::Profile() const {
  std::vector<unsigned char> bytes(std::max(0, i2d_X509(certificate_.get(), nullptr)));
  unsigned char* end = bytes.data();
  CheckOpenSsl(!bytes.empty() && i2d_X509(certificate_.get(), &end) > 0, "encode a certificate");
  const std::string der(bytes.begin(), bytes.end());
  const std::string uuid = UuidOf(der);
  plist_t root = PlistDictionary({
      {"PayloadType", PlistString("com.apple.security.root")},
      {"PayloadVersion", plist_new_uint(1)},
      {"PayloadIdentifier", PlistString(fmt::format("paddock.agent.{}.root", uuid))},
      {"PayloadUUID", PlistString(UuidOf("root" + der))},
      {"PayloadDisplayName", PlistString(name())},
      {"PayloadCertificateFileName", PlistString("paddock.cer")},
      {"PayloadContent", plist_new_data(der.data(), der.size())},
  });
  return PlistXml(PlistDictionary({
      {"PayloadType", PlistString("Configuration")},
      {"PayloadVersion", plist_new_uint(1)},
      {"PayloadIdentifier", PlistString("paddock.agent." + uuid)},
      {"PayloadUUID", PlistString(uuid)},
      {"PayloadDisplayName", PlistString(name())},
      {"PayloadDescription",
       PlistString(fmt::format("Lets Safari trust {}, and no other site.", host_))},
      {"PayloadContent", PlistArray({root})},
  }));
}

}  // namespace paddock::agent
