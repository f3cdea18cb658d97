#include "coordinator/identity/authority.h"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <utility>

#include "proto/base/files.h"
#include "proto/base/random_id.h"
#include "proto/client/channel.h"
#include "proto/wire/certificate.h"
#include "proto/wire/digest.h"

namespace paddock {
namespace {

std::string ReadOrMakeAuthority(const std::filesystem::path& file) {
  if (!std::filesystem::exists(file)) {
    const Key key = MakeKey();
    const Certificate certificate =
        IssueCertificate("Paddock lab " + RandomId(), *key, kAuthorityLife,
                         {{NID_basic_constraints, "critical,CA:TRUE,pathlen:0"},
                          {NID_key_usage, "critical,keyCertSign"},
                          {NID_subject_key_identifier, "hash"}},
                         nullptr, *key);
    WriteFileDurably(file, ToPem(*key) + ToPem(*certificate));
  }
  return ReadFile(file);
}

std::string AlternativeName(const std::string& host) {
  in6_addr address = {};
  if (inet_pton(AF_INET, host.c_str(), &address) == 1 ||
      inet_pton(AF_INET6, host.c_str(), &address) == 1) {
    return "IP:" + host;
  }
  return "DNS:" + host;
}

}  // namespace

Member Member::FromCommonName(std::string_view name) {
  const std::size_t colon = name.find(':');
  if (colon == std::string_view::npos) return {};
  return {.role = std::string(name.substr(0, colon)), .id = std::string(name.substr(colon + 1))};
}

Authority::Authority(const std::filesystem::path& file) : Authority(ReadOrMakeAuthority(file)) {}

Authority::Authority(const std::string& pem)
    : key_(KeyFromPem(pem)), certificate_(CertificateFromPem(pem)) {}

std::string Authority::IssueToMember(const Member& member, EVP_PKEY& key,
                                     std::chrono::seconds life) const {
  return ToPem(*IssueCertificate(fmt::format("{}:{}", member.role, member.id), key, life,
                                 LeafExtensions("clientAuth"), certificate_.get(), *key_));
}

std::string Authority::IssueToServer(const std::vector<std::string>& hosts, EVP_PKEY& key,
                                     std::chrono::seconds life) const {
  std::string names = AlternativeName(kCoordinatorName);
  for (const std::string& host : hosts) names += "," + AlternativeName(host);
  CertificateExtensions extensions = LeafExtensions("serverAuth");
  extensions.emplace_back(NID_subject_alt_name, names);
  return ToPem(
      *IssueCertificate(kCoordinatorName, key, life, extensions, certificate_.get(), *key_));
}

}  // namespace paddock
