// The way to a lab: straight there or, where that is shut, through the environment's HTTP proxy. A
// proxy is mostly set for the web and seldom leads into the lab, so it comes second.
#pragma once

#include <openssl/bio.h>

#include <string>

#include "proto/wire/openssl.h"

namespace paddock {

struct Route {
  // Its URL, its USER:PASSWORD if any, and a tunnel through it to the lab. All are empty for the
  // straight way.
  std::string proxy;
  std::string login;
  OpenSslPtr<BIO> tunnel = {nullptr, BIO_free_all};
  // Why the proxy is no way either, where it was tried. It never holds the password.
  std::string proxy_fault;
};

// `address` is HOST:PORT. Where a proxy is set, this tries each way for a few seconds.
Route RouteTo(const std::string& address);

}  // namespace paddock
