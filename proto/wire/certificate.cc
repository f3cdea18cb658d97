#include "proto/wire/certificate.h"

#include <openssl/x509v3.h>

#include "proto/base/random_id.h"

namespace paddock {

Certificate IssueCertificate(const std::string& name, EVP_PKEY& key, std::chrono::seconds life,
                             const CertificateExtensions& extensions, X509* issuer,
                             EVP_PKEY& issuer_key) {
  Certificate certificate(X509_new(), X509_free);
  X509* made = certificate.get();
  if (issuer == nullptr) issuer = made;
  const std::vector<unsigned char> name_bytes(name.begin(), name.end());
  const OpenSslPtr<X509_NAME> subject(X509_NAME_new(), X509_NAME_free);
  const std::uint64_t serial = std::stoull(RandomId().substr(0, 15), nullptr, 16) + 1;
  CheckOpenSsl(
      X509_set_version(made, X509_VERSION_3) == 1 &&
          ASN1_INTEGER_set_uint64(X509_get_serialNumber(made), serial) == 1 &&
          // From yesterday, for machines whose clocks are behind.
          X509_time_adj_ex(X509_getm_notBefore(made), -1, 0, nullptr) != nullptr &&
          X509_time_adj_ex(X509_getm_notAfter(made), 0, life.count(), nullptr) != nullptr &&
          X509_NAME_add_entry_by_NID(subject.get(), NID_commonName, MBSTRING_UTF8,
                                     name_bytes.data(), static_cast<int>(name_bytes.size()), -1,
                                     0) == 1 &&
          X509_set_subject_name(made, subject.get()) == 1 &&
          X509_set_issuer_name(made, X509_get_subject_name(issuer)) == 1 &&
          X509_set_pubkey(made, &key) == 1,
      "make a certificate");

  X509V3_CTX context = {};
  X509V3_set_ctx(&context, issuer, made, nullptr, nullptr, 0);
  for (const auto& [kind, value] : extensions) {
    const OpenSslPtr<X509_EXTENSION> extension(
        X509V3_EXT_conf_nid(nullptr, &context, kind, value.c_str()), X509_EXTENSION_free);
    CheckOpenSsl(extension && X509_add_ext(made, extension.get(), -1) == 1, "certify " + value);
  }
  CheckOpenSsl(X509_sign(made, &issuer_key, EVP_sha256()) > 0, "sign a certificate");
  return certificate;
}

CertificateExtensions LeafExtensions(const std::string& usage) {
  return {{NID_basic_constraints, "critical,CA:FALSE"},
          {NID_key_usage, "critical,digitalSignature"},
          {NID_ext_key_usage, usage},
          {NID_authority_key_identifier, "keyid"}};
}

}  // namespace paddock
