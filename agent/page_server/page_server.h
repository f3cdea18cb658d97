#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "agent/page_server/site.h"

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
  ~PageServer();

  Site& site();
  // A running total. A browser that distrusts the certificate adds to it.
  [[nodiscard]] std::uint64_t failed_handshakes() const;

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace paddock::agent
