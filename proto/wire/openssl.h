// Owning pointers and PEM for the OpenSSL objects that enrolment needs.
#pragma once

#include <openssl/types.h>

#include <memory>
#include <string>
#include <string_view>

struct X509_req_st;

namespace paddock {

template <typename T>
using OpenSslPtr = std::unique_ptr<T, void (*)(T*)>;
using Key = OpenSslPtr<EVP_PKEY>;
using Certificate = OpenSslPtr<X509>;

// Throws OpenSSL's own reason unless `succeeded`.
void CheckOpenSsl(bool succeeded, std::string_view action);

// A P-256 key.
Key MakeKey();

Key KeyFromPem(std::string_view pem);
Certificate CertificateFromPem(std::string_view pem);
std::string ToPem(const EVP_PKEY& key);
std::string ToPem(const X509& certificate);

// A PKCS #10 request in PEM, which proves that its maker holds the key.
std::string MakeCertificateRequest(EVP_PKEY& key);
// Throws kInvalidArgument unless the request is signed by the key that it holds.
Key KeyOfCertificateRequest(std::string_view pem);

// The 32 bytes of the SHA-256 of the certificate in DER.
std::string PinOf(const X509& certificate);

// The same key always gives the same id.
std::string MemberIdOf(const EVP_PKEY& key);

}  // namespace paddock
