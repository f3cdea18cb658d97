#include "coordinator/dashboard/server/dashboard.h"

#include <absl/strings/strip.h>
#include <fmt/core.h>

#include <exception>
#include <utility>

#include "proto/base/files.h"

namespace paddock {
namespace {

// For a few people's browsers. No connection is trusted, so the limits hold for all.
HttpServerOptions ServerOptions(const DashboardOptions& options, std::uint16_t port) {
  return {.name = "the dashboard",
          .host = options.host,
          .port = port,
          .tls_pem = options.tls_pem,
          .always_tls = options.always_tls,
          .strangers = {.connections = 256,
                        .read = std::chrono::seconds(15),
                        .write = std::chrono::seconds(120)},
          .max_body_bytes = std::size_t{1} << 20,
          .answer_threads = 8};
}

WebResponse WithUsualHeaders(WebResponse response) {
  response.headers.insert(
      {{"Content-Type", "text/plain; charset=utf-8"},
       {"Cache-Control", "no-store"},
       // Charts bring styles of their own.
       {"Content-Security-Policy",
        "default-src 'none'; script-src 'self'; connect-src 'self'; img-src data:; "
        "style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'; require-trusted-types-for 'script'"},
       {"X-Content-Type-Options", "nosniff"},
       {"Referrer-Policy", "no-referrer"}});
  return response;
}

}  // namespace

Dashboard::Dashboard(const DashboardOptions& options)
    : folder_(options.share_folder / "dashboard") {
  try {
    server_.emplace(ServerOptions(options, options.port.value_or(kUsualDashboardPort)));
  } catch (const Error&) {
    // Another lab on this computer may have it.
    if (options.port) throw;
    server_.emplace(ServerOptions(options, 0));
  }
  const std::string& host = server_->uses_tls() ? options.advertised_host : options.host;
  url_ =
      fmt::format("{}://{}:{}/", server_->uses_tls() ? "https" : "http",
                  host.find(':') == std::string::npos ? host : "[" + host + "]", server_->port());
  server_->Start(
      {.answer = [this](const WebRequest& request) { return WithUsualHeaders(Answer(request)); }});
}

v1::CreateDashboardLinkResponse Dashboard::Link(const std::string& member, bool steers,
                                                LabLine line) {
  const WallTime now = WallNow();
  v1::CreateDashboardLinkResponse link;
  // After the #, so that neither a log nor a chat's preview gets the secret or uses it up.
  link.set_url(url_ + "#sign-in=" + sign_ins_.Offer(member, std::move(line), now, steers));
  *link.mutable_expires_at() = ToProto(now + kLinkLife);
  link.set_loopback(server_->on_loopback());
  return link;
}

WebResponse Dashboard::Answer(const WebRequest& request) try {
  const std::string path = request.path();
  const std::string secret(absl::StripPrefix(request.authorization, "Bearer "));
  if (IsLabCall(request)) {
    const LabLine line = sign_ins_.LineOf(secret, WallNow());
    return line ? ForwardCall(request, line)
                : RefuseCall({ErrorCode::kUnauthenticated, "this browser is not signed in"});
  }
  if (path == "/session" && request.method == "POST") {
    const std::optional<std::string> session = sign_ins_.Redeem(secret, WallNow());
    if (!session) return {.status = 403};
    return {.headers = {{"Paddock-Steers", sign_ins_.Steers(*session) ? "yes" : "no"}},
            .body = *session};
  }
  if (path == "/session" && request.method == "DELETE") {
    sign_ins_.End(secret);
    return {};
  }
  const bool reads = request.method == "GET" || request.method == "HEAD";
  if (reads && path == "/") {
    return {.headers = {{"Content-Type", "text/html; charset=utf-8"}},
            .body = ReadFile(folder_ / "index.html")};
  }
  if (reads && path == "/dashboard.js") {
    return {.headers = {{"Content-Type", "text/javascript; charset=utf-8"}},
            .body = ReadFile(folder_ / "dashboard.js")};
  }
  return {.status = 404, .body = "The dashboard is at /\n"};
} catch (const std::exception& error) {
  return {.status = 500, .body = error.what()};
}

}  // namespace paddock
