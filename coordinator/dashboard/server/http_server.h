#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

namespace paddock {

struct WebRequest {
  std::string method;
  std::string path;
  std::string authorization;
  std::string body;
};

struct WebResponse {
  unsigned status = 200;
  std::string content_type = "text/plain; charset=utf-8";
  std::string body;
};

// HTTP for a few people's browsers. It is plain on a loopback address, and TLS on any other.
class HttpServer {
 public:
  // Called on several threads at once, and may block.
  using Handler = std::function<WebResponse(const WebRequest&)>;

  // `tls_pem` has a key and its certificates, and is used on loopback too if `always_tls`. Throws
  // kUnavailable if the address can't be had.
  HttpServer(const std::string& host, std::uint16_t port, const std::string& tls_pem,
             bool always_tls, Handler handler);
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  // Waits for the handlers that are running.
  ~HttpServer();

  [[nodiscard]] std::uint16_t port() const;
  [[nodiscard]] bool on_loopback() const;
  [[nodiscard]] bool uses_tls() const;

 private:
  class Listener;

  std::unique_ptr<Listener> listener_;
};

}  // namespace paddock
