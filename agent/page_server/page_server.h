#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "agent/page_server/site.h"
#include "proto/http_server/http_server.h"

namespace paddock::agent {

struct SecureHost {
  // A name, or an IPv4 address, in lower case.
  std::string name;
  // Its key and certificate.
  std::string pem;
};

// Serves a site from a thread of its own: over HTTP on the loopback address, or over HTTPS for all
// who can reach `host`.
class PageServer {
 public:
  // Listens on the port noted in `port_file`, as browsers cache by origin. Where there is none or
  // it is taken, it notes another.
  explicit PageServer(const std::filesystem::path& port_file,
                      const std::optional<SecureHost>& host = std::nullopt);

  Site& site() { return *site_; }
  // A running total. A browser that distrusts the certificate adds to it.
  [[nodiscard]] std::uint64_t failed_handshakes() const { return server_->failed_handshakes(); }

 private:
  void Listen(HttpServerOptions options, const std::filesystem::path& port_file);

  // It needs the server's port, and must outlast the server.
  std::optional<Site> site_;
  std::optional<HttpServer> server_;
};

}  // namespace paddock::agent
