#include "proto/wire/openssl.h"

#include <fmt/core.h>
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509.h>

#include <algorithm>
#include <array>
#include <vector>

#include "proto/base/error.h"
#include "proto/wire/digest.h"

namespace paddock {
namespace {

using Request = OpenSslPtr<X509_REQ>;

OpenSslPtr<BIO> Reader(std::string_view pem) {
  return {BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free_all};
}

template <typename Write>
std::string Written(Write write) {
  const OpenSslPtr<BIO> memory(BIO_new(BIO_s_mem()), BIO_free_all);
  CheckOpenSsl(write(memory.get()) == 1, "write PEM");
  char* data = nullptr;
  const auto size = static_cast<std::size_t>(BIO_get_mem_data(memory.get(), &data));
  return {data, size};
}

}  // namespace

void CheckOpenSsl(bool succeeded, std::string_view action) {
  if (succeeded) return;
  const char* reason = ERR_reason_error_string(ERR_get_error());
  ERR_clear_error();
  throw Error(ErrorCode::kInternal,
              fmt::format("can't {}: {}", action, reason != nullptr ? reason : "OpenSSL failed"));
}

Key MakeKey() {
  Key key(EVP_EC_gen("P-256"), EVP_PKEY_free);
  CheckOpenSsl(key != nullptr, "make a key");
  return key;
}

Key KeyFromPem(std::string_view pem) {
  Key key(PEM_read_bio_PrivateKey(Reader(pem).get(), nullptr, nullptr, nullptr), EVP_PKEY_free);
  CheckOpenSsl(key != nullptr, "read a private key");
  return key;
}

Certificate CertificateFromPem(std::string_view pem) {
  Certificate certificate(PEM_read_bio_X509(Reader(pem).get(), nullptr, nullptr, nullptr),
                          X509_free);
  CheckOpenSsl(certificate != nullptr, "read a certificate");
  return certificate;
}

std::string ToPem(const EVP_PKEY& key) {
  return Written([&](BIO* out) {
    return PEM_write_bio_PrivateKey(out, &key, nullptr, nullptr, 0, nullptr, nullptr);
  });
}

std::string ToPem(const X509& certificate) {
  return Written([&](BIO* out) { return PEM_write_bio_X509(out, &certificate); });
}

std::string MakeCertificateRequest(EVP_PKEY& key) {
  const Request request(X509_REQ_new(), X509_REQ_free);
  CheckOpenSsl(X509_REQ_set_pubkey(request.get(), &key) == 1 &&
                   X509_REQ_sign(request.get(), &key, EVP_sha256()) > 0,
               "make a certificate request");
  return Written([&](BIO* out) { return PEM_write_bio_X509_REQ(out, request.get()); });
}

Key KeyOfCertificateRequest(std::string_view pem) {
  const Request request(PEM_read_bio_X509_REQ(Reader(pem).get(), nullptr, nullptr, nullptr),
                        X509_REQ_free);
  Key key(request ? X509_REQ_get_pubkey(request.get()) : nullptr, EVP_PKEY_free);
  if (!key || X509_REQ_verify(request.get(), key.get()) != 1) {
    ERR_clear_error();
    throw Error(ErrorCode::kInvalidArgument, "that is not a signed certificate request in PEM");
  }
  return key;
}

std::string PinOf(const X509& certificate) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  CheckOpenSsl(X509_digest(&certificate, EVP_sha256(), digest.data(), nullptr) == 1,
               "hash a certificate");
  return {digest.begin(), digest.end()};
}

std::string MemberIdOf(const EVP_PKEY& key) {
  std::vector<unsigned char> der(std::max(0, i2d_PUBKEY(&key, nullptr)));
  unsigned char* end = der.data();
  CheckOpenSsl(!der.empty() && i2d_PUBKEY(&key, &end) > 0, "encode a public key");
  return Sha256Hex(std::string(der.begin(), der.end())).substr(0, 32);
}

}  // namespace paddock
