#include "proto/wire/expiry.h"

#include <openssl/x509.h>

#include <chrono>
#include <ctime>

#include "proto/wire/openssl.h"

namespace paddock {

WallTime ExpiryOf(const X509& certificate) {
  std::tm time = {};
  CheckOpenSsl(ASN1_TIME_to_tm(X509_get0_notAfter(&certificate), &time) == 1,
               "read a certificate's expiry");
  return WallTime(std::chrono::seconds(timegm(&time)));
}

}  // namespace paddock
