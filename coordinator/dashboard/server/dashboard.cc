#include "coordinator/dashboard/server/dashboard.h"

#include <absl/strings/strip.h>
#include <fmt/core.h>

#include "proto/base/files.h"

namespace paddock {

Dashboard::Dashboard(const DashboardOptions& options)
    : folder_(options.share_folder / "dashboard") {
  const auto listen = [&](std::uint16_t port) {
    server_ =
        std::make_unique<HttpServer>(options.host, port, options.tls_pem, options.always_tls,
                                     [this](const WebRequest& request) { return Answer(request); });
  };
  try {
    listen(options.port.value_or(kUsualDashboardPort));
  } catch (const Error&) {
    // Another lab on this computer may have it.
    if (options.port) throw;
    listen(0);
  }
  const std::string& host = server_->uses_tls() ? options.advertised_host : options.host;
  url_ =
      fmt::format("{}://{}:{}/", server_->uses_tls() ? "https" : "http",
                  host.find(':') == std::string::npos ? host : "[" + host + "]", server_->port());
}

v1::CreateDashboardLinkResponse Dashboard::Link(const std::string& member, LabLine line) {
  const WallTime now = WallNow();
  v1::CreateDashboardLinkResponse link;
  // After the #, so that neither a log nor a chat's preview gets the secret or uses it up.
  link.set_url(url_ + "#sign-in=" + sign_ins_.Offer(member, std::move(line), now));
  *link.mutable_expires_at() = ToProto(now + kLinkLife);
  link.set_loopback(server_->on_loopback());
  return link;
}

WebResponse Dashboard::Answer(const WebRequest& request) {
  const std::string secret(absl::StripPrefix(request.authorization, "Bearer "));
  if (IsLabCall(request)) {
    const LabLine line = sign_ins_.LineOf(secret, WallNow());
    return line ? ForwardCall(request, line)
                : RefuseCall({ErrorCode::kUnauthenticated, "this browser is not signed in"});
  }
  if (request.path == "/session" && request.method == "POST") {
    const std::optional<std::string> session = sign_ins_.Redeem(secret, WallNow());
    return session ? WebResponse{.body = *session} : WebResponse{.status = 403};
  }
  if (request.path == "/session" && request.method == "DELETE") {
    sign_ins_.End(secret);
    return {};
  }
  const bool reads = request.method == "GET" || request.method == "HEAD";
  if (reads && request.path == "/") {
    return {.content_type = "text/html; charset=utf-8", .body = ReadFile(folder_ / "index.html")};
  }
  if (reads && request.path == "/dashboard.js") {
    return {.content_type = "text/javascript; charset=utf-8",
            .body = ReadFile(folder_ / "dashboard.js")};
  }
  return {.status = 404, .body = "The dashboard is at /\n"};
}

}  // namespace paddock
