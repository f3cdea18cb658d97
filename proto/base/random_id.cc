#include "proto/base/random_id.h"

#include <absl/strings/escaping.h>
#include <openssl/rand.h>

#include "proto/base/error.h"

namespace paddock {

std::string RandomId() {
  std::string bytes(16, '\0');
  if (RAND_bytes(reinterpret_cast<unsigned char*>(bytes.data()), static_cast<int>(bytes.size())) !=
      1) {
    throw Error(ErrorCode::kInternal, "OpenSSL has no source of randomness");
  }
  return absl::BytesToHexString(bytes);
}

}  // namespace paddock
