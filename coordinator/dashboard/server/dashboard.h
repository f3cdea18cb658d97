#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "coordinator/dashboard/server/gateway.h"
#include "coordinator/dashboard/server/sign_ins.h"
#include "paddock/v1/lab.pb.h"
#include "proto/http_server/http_server.h"

namespace paddock {

inline constexpr std::uint16_t kUsualDashboardPort = 7448;

struct DashboardOptions {
  // Has the folder `dashboard`.
  std::filesystem::path share_folder;
  // A name, or an address without brackets.
  std::string host = "127.0.0.1";
  // If absent, the usual one or, where that is taken, any. Zero takes any.
  std::optional<std::uint16_t> port;
  // What links name, unless `host` is a loopback one.
  std::string advertised_host;
  // A key and its certificates, for a `host` that is not loopback.
  std::string tls_pem;
  bool always_tls = false;
};

// Serves the page to anybody, and the lab's data to browsers that have signed in. Thread-safe.
//
// A browser sends its session's secret in a header, and never as a cookie, which every other
// server on the same host would get too, and other sites could make it send.
class Dashboard {
 public:
  explicit Dashboard(const DashboardOptions& options);

  [[nodiscard]] const std::string& url() const { return url_; }
  // The browser that opens it calls the lab over `line`. `steers` only tells its page to show an
  // operator's buttons: the lab judges each call by the line's own role.
  v1::CreateDashboardLinkResponse Link(const std::string& member, bool steers, LabLine line);

 private:
  WebResponse Answer(const WebRequest& request);

  std::filesystem::path folder_;
  SignIns sign_ins_;
  std::string url_;
  std::optional<HttpServer> server_;
};

}  // namespace paddock
