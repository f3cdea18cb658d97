#include "agent/page_server/page_server.h"

#include <fmt/core.h>

#include <boost/asio/ip/v6_only.hpp>
#include <boost/asio/steady_timer.hpp>
#include <thread>
#include <utility>

#include "agent/base/log.h"
#include "agent/base/sysfs.h"
#include "agent/page_server/connection.h"
#include "proto/base/files.h"

namespace paddock::agent {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
using Tcp = asio::ip::tcp;

constexpr std::chrono::milliseconds kAcceptRetryDelay{100};

// A name's addresses may change under a running server, so it listens on all.
asio::ip::address AddressFor(const std::optional<SecureHost>& host, asio::io_context& context) {
  if (!host || host->name == "localhost") return asio::ip::address_v4::loopback();
  boost::system::error_code error;
  asio::ip::address address = asio::ip::make_address(host->name, error);
  if (!error) return address;
  try {
    Tcp::socket(context).open(Tcp::v6());
    return asio::ip::address_v6::any();
  } catch (const boost::system::system_error&) {
    return asio::ip::address_v4::any();
  }
}

std::optional<asio::ssl::context> TlsFor(const std::optional<SecureHost>& host) {
  if (!host) return std::nullopt;
  asio::ssl::context tls(asio::ssl::context::tls_server);
  SSL_CTX_set_min_proto_version(tls.native_handle(), TLS1_2_VERSION);
  tls.use_certificate_chain(asio::buffer(host->pem));
  tls.use_private_key(asio::buffer(host->pem), asio::ssl::context::pem);
  return tls;
}

Tcp::acceptor Listen(asio::io_context& context, const asio::ip::address& address,
                     const std::filesystem::path& port_file) {
  const auto open = [&](std::int64_t port) {
    const Tcp::endpoint endpoint(address, static_cast<std::uint16_t>(port));
    Tcp::acceptor acceptor(context, endpoint.protocol());
    acceptor.set_option(Tcp::acceptor::reuse_address(true));
    if (address.is_v6()) acceptor.set_option(asio::ip::v6_only(false));
    acceptor.bind(endpoint);
    acceptor.listen();
    return acceptor;
  };
  const std::int64_t noted = ParseNumber(ReadText(port_file)).value_or(0);
  try {
    if (noted > 0 && std::in_range<std::uint16_t>(noted)) return open(noted);
  } catch (const boost::system::system_error& error) {
    LogWarning(
        fmt::format("can't serve pages on port {} as before ({}), so browser caches start "
                    "empty again",
                    noted, error.code().message()));
  }
  Tcp::acceptor acceptor = open(0);
  try {
    WriteFileDurably(port_file, fmt::format("{}\n", acceptor.local_endpoint().port()));
  } catch (const std::exception& error) {
    LogWarning(fmt::format("{}, so browser caches will start empty again when the agent next runs",
                           error.what()));
  }
  return acceptor;
}

}  // namespace

class PageServer::Listener {
 public:
  Listener(const std::filesystem::path& port_file, const std::optional<SecureHost>& host)
      : tls_(TlsFor(host)),
        acceptor_(Listen(context_, AddressFor(host, context_), port_file)),
        site_(fmt::format("{}:{}", host ? "https://" + host->name : "http://127.0.0.1",
                          acceptor_.local_endpoint().port())) {
    Accept();
    thread_ = std::jthread([this] { Run(); });
  }
  ~Listener() { context_.stop(); }

  Site& site() { return site_; }
  [[nodiscard]] std::uint64_t failed_handshakes() const { return visitors_.failed_handshakes; }

 private:
  void Run() {
    while (!context_.stopped()) {
      try {
        context_.run();
      } catch (const std::exception& error) {
        // Only the connection that threw is lost, and its page sees that.
        LogWarning(fmt::format("can't serve a page's request: {}", error.what()));
      }
    }
  }

  void Accept() {
    acceptor_.async_accept([this](beast::error_code error, Tcp::socket socket) {
      if (error) {
        // Such as too many open files, which would otherwise keep a core busy.
        retry_.expires_after(kAcceptRetryDelay);
        retry_.async_wait([this](beast::error_code) { Accept(); });
        return;
      }
      Accept();
      socket.set_option(Tcp::no_delay(true));
      if (tls_) {
        ServeHttps(TlsStream(std::move(socket), *tls_), site_, visitors_);
      } else {
        ServeHttp(std::move(socket), site_);
      }
    });
  }

  // Connections use these two, and go with the context.
  std::optional<asio::ssl::context> tls_;
  Visitors visitors_;
  asio::io_context context_;
  asio::steady_timer retry_{context_};
  Tcp::acceptor acceptor_;
  Site site_;
  std::jthread thread_;
};

PageServer::PageServer(const std::filesystem::path& port_file,
                       const std::optional<SecureHost>& host)
    : listener_(std::make_unique<Listener>(port_file, host)) {}

PageServer::~PageServer() = default;

Site& PageServer::site() { return listener_->site(); }

std::uint64_t PageServer::failed_handshakes() const { return listener_->failed_handshakes(); }

}  // namespace paddock::agent
