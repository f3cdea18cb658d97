#include "proto/wire/digest.h"

#include <absl/strings/escaping.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#include <array>

#include "proto/base/error.h"
#include "proto/base/files.h"

namespace paddock {
namespace {

template <std::size_t kSize>
std::string Hex(const std::array<unsigned char, kSize>& bytes) {
  return absl::BytesToHexString(std::string(bytes.begin(), bytes.end()));
}

}  // namespace

Sha256::Sha256() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  if (!context_ || EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr) != 1) {
    throw Error(ErrorCode::kInternal, "OpenSSL offers no SHA-256");
  }
}

void Sha256::Add(std::string_view bytes) {
  EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size());
}

void Sha256::AddFile(const std::filesystem::path& path, const std::function<void()>& step) {
  const File file = File::OpenToRead(path);
  for (std::uint64_t offset = 0;;) {
    step();
    const std::string chunk = file.Read(offset, kChunkBytes);
    if (chunk.empty()) return;
    Add(chunk);
    offset += chunk.size();
  }
}

std::string Sha256::FinishHex() {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr);
  return Hex(digest);
}

std::string Sha256Hex(std::string_view bytes) {
  Sha256 hash;
  hash.Add(bytes);
  return hash.FinishHex();
}

std::string FileSha256Hex(const std::filesystem::path& path, const std::function<void()>& step) {
  Sha256 hash;
  hash.AddFile(path, step);
  return hash.FinishHex();
}

bool IsHex(std::string_view text, std::size_t digits) {
  return text.size() == digits &&
         text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

}  // namespace paddock
