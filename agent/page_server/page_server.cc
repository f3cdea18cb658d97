#include "agent/page_server/page_server.h"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <utility>

#include "agent/base/log.h"
#include "agent/base/parse_text.h"
#include "agent/base/read_files.h"
#include "proto/base/error.h"
#include "proto/base/files.h"

namespace paddock::agent {
namespace {

// Anyone on the network may connect over HTTPS, and a Mac allows a process 256 file descriptors.
constexpr StrangerLimits kStrangersOnTheNetwork = {.connections = 64,
                                                   .stay = std::chrono::seconds(20)};
// No body is used, but a request that has one is still answered.
constexpr std::size_t kMaxBodyBytes = std::size_t{1} << 20;
// The longest run, or the longest prompt with its tokens, is well below this.
constexpr std::size_t kMaxPageMessageBytes = std::size_t{8} << 20;

HttpServerOptions OptionsFor(const std::optional<SecureHost>& host) {
  HttpServerOptions options = {.name = "the page",
                               .max_body_bytes = kMaxBodyBytes,
                               .max_socket_message_bytes = kMaxPageMessageBytes};
  if (!host) return options;
  if (in_addr address = {}; inet_pton(AF_INET, host->name.c_str(), &address) == 1) {
    options.host = host->name;
  } else if (host->name != "localhost") {
    // A name's addresses may change under a running server, so it listens on all.
    options.host = std::nullopt;
  }
  options.tls_pem = host->pem;
  options.always_tls = true;
  options.strangers = kStrangersOnTheNetwork;
  return options;
}

}  // namespace

PageServer::PageServer(const std::filesystem::path& port_file,
                       const std::optional<SecureHost>& host) {
  Listen(OptionsFor(host), port_file);
  site_.emplace(
      fmt::format("{}:{}", host ? "https://" + host->name : "http://127.0.0.1", server_->port()));
  const auto answer = [this](const WebRequest& request) {
    WebResponse response = site_->Answer(request);
    // Only a job's page knows where its files are.
    response.trusts_client = !response.file.empty();
    return response;
  };
  const auto warn = [](const std::exception& error) {
    LogWarning(fmt::format("can't serve a page's request: {}", error.what()));
  };
  server_->Start({.answer = answer,
                  .admit = [this](const WebRequest& request) { return site_->Admit(request); },
                  .on_error = warn});
}

void PageServer::Listen(HttpServerOptions options, const std::filesystem::path& port_file) {
  const std::int64_t noted = ParseNumber(ReadText(port_file)).value_or(0);
  if (noted > 0 && std::in_range<std::uint16_t>(noted)) {
    try {
      options.port = static_cast<std::uint16_t>(noted);
      server_.emplace(options);
      return;
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kUnavailable) throw;
      LogWarning(
          fmt::format("{}; on another port, browser caches start empty again", error.what()));
    }
  }
  options.port = 0;
  server_.emplace(std::move(options));
  try {
    WriteFileDurably(port_file, fmt::format("{}\n", server_->port()));
  } catch (const std::exception& error) {
    LogWarning(fmt::format("{}, so browser caches will start empty again when the agent next runs",
                           error.what()));
  }
}

}  // namespace paddock::agent
