#include "proto/client/route.h"

#include <absl/strings/str_split.h>
#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/http.h>

#include <cstdlib>
#include <ctime>
#include <optional>
#include <utility>

#include "proto/base/text.h"
#include "proto/http_client/url.h"

namespace paddock {
namespace {

constexpr int kTimeoutSeconds = 3;

struct Authority {
  // USER:PASSWORD, as in the URL.
  std::string login;
  std::string host;
  std::string port;

  [[nodiscard]] std::string Address() const { return host + ':' + port; }
};

// It takes a bare HOST:PORT too.
std::optional<Authority> ParseHttpUrl(const char* url) {
  char* login = nullptr;
  char* host = nullptr;
  char* port = nullptr;
  int tls = 0;
  if (OSSL_HTTP_parse_url(url, &tls, &login, &host, &port, nullptr, nullptr, nullptr, nullptr) !=
      1) {
    return std::nullopt;
  }
  const Authority authority = {.login = login, .host = host, .port = port};
  for (char* part : {login, host, port}) OPENSSL_free(part);
  return tls == 0 ? std::optional(authority) : std::nullopt;
}

// Null where none is set for that host.
const char* ProxySetFor(const std::string& host) {
  if (host == "localhost" || host == "[::1]" || host.starts_with("127.")) return nullptr;
  for (const char* name :
       {"grpc_proxy", "https_proxy", "HTTPS_PROXY", "http_proxy", "HTTP_PROXY"}) {
    const char* url = std::getenv(name);
    if (url == nullptr || *url == 0) continue;
    // It heeds no_proxy.
    return OSSL_HTTP_adapt_proxy(url, nullptr, host.c_str(), /*use_ssl=*/1);
  }
  return nullptr;
}

OpenSslPtr<BIO> Connect(const std::string& address) {
  OpenSslPtr<BIO> connection(BIO_new_connect(address.c_str()), BIO_free_all);
  CheckOpenSsl(connection != nullptr, "make a socket");
  BIO_set_nbio(connection.get(), 1);
  const std::time_t deadline = std::time(nullptr) + kTimeoutSeconds;
  while (connection && BIO_do_connect(connection.get()) != 1) {
    if (!BIO_should_retry(connection.get()) ||
        BIO_wait(connection.get(), deadline, /*nap_milliseconds=*/20) != 1) {
      connection.reset();
    }
  }
  return connection;
}

Route Through(const Authority& proxy, const Authority& lab) {
  OpenSslPtr<BIO> tunnel = Connect(proxy.Address());
  if (!tunnel) return {.proxy_fault = fmt::format("the proxy {} does not answer", proxy.Address())};
  const std::pair<std::string, std::string> login =
      absl::StrSplit(proxy.login, absl::MaxSplits(':', 1));
  ERR_clear_error();
  if (OSSL_HTTP_proxy_connect(tunnel.get(), lab.host.c_str(), lab.port.c_str(),
                              proxy.login.empty() ? nullptr : Unescape(login.first).c_str(),
                              Unescape(login.second).c_str(), kTimeoutSeconds, nullptr, "") != 1) {
    const char* answer = "";
    ERR_peek_last_error_data(&answer, nullptr);
    return {.proxy_fault = fmt::format("the proxy {} opens no tunnel to it ({})", proxy.Address(),
                                       *answer == 0 ? "no answer" : ValidUtf8(Printable(answer)))};
  }
  return {.proxy = "http://" + proxy.Address(),
          .login = Unescape(proxy.login),
          .tunnel = std::move(tunnel)};
}

}  // namespace

Route RouteTo(const std::string& address) {
  Route route;
  const std::optional<Authority> lab = ParseHttpUrl(address.c_str());
  if (const char* url = lab ? ProxySetFor(lab->host) : nullptr;
      url != nullptr && !Connect(address)) {
    const std::optional<Authority> proxy = ParseHttpUrl(url);
    route = proxy ? Through(*proxy, *lab)
                  : Route{.proxy_fault = "the proxy that is set is not http://HOST:PORT"};
  }
  ERR_clear_error();
  return route;
}

}  // namespace paddock
