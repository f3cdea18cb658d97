// Issuing X.509 certificates.
#pragma once

#include <chrono>
#include <string>
#include <utility>
#include <vector>

#include "proto/wire/openssl.h"

namespace paddock {

// Each is a NID, and a value as OpenSSL's configuration files spell it.
using CertificateExtensions = std::vector<std::pair<int, std::string>>;

// A certificate with no issuer signs itself.
Certificate IssueCertificate(const std::string& name, EVP_PKEY& key, std::chrono::seconds life,
                             const CertificateExtensions& extensions, X509* issuer,
                             EVP_PKEY& issuer_key);

// For one that signs no other. `usage` is such as "serverAuth".
CertificateExtensions LeafExtensions(const std::string& usage);

}  // namespace paddock
