#pragma once

#include <openssl/types.h>

#include "proto/base/proto_time.h"

namespace paddock {

// The first moment at which the certificate is no longer good.
WallTime ExpiryOf(const X509& certificate);

inline bool HasExpired(const X509& certificate) { return ExpiryOf(certificate) <= WallNow(); }

}  // namespace paddock
