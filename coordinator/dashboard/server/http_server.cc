#include "coordinator/dashboard/server/http_server.h"

#include <fmt/core.h>

#include <atomic>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <optional>
#include <thread>

#include "proto/base/error.h"

namespace paddock {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using Tcp = asio::ip::tcp;
using TlsStream = asio::ssl::stream<Tcp::socket>;
using Outcome = boost::system::error_code;

constexpr int kHandlerThreads = 8;
// So that strangers can't take the file descriptors that agents need.
constexpr int kMaxConnections = 256;
constexpr std::uint64_t kMaxBodyBytes = 1 << 20;
constexpr std::chrono::seconds kReadLimit{15};
constexpr std::chrono::seconds kWriteLimit{120};
constexpr std::chrono::milliseconds kAcceptPause{100};

// What all connections share.
struct Service {
  HttpServer::Handler handler;
  asio::thread_pool::executor_type workers;
  std::atomic<int>* connections;
};

http::response<http::string_body> ToMessage(WebResponse response, bool keep_alive) {
  http::response<http::string_body> message(http::int_to_status(response.status), 11);
  message.set(http::field::content_type, response.content_type);
  message.set(http::field::cache_control, "no-store");
  // Charts bring styles of their own.
  message.set("Content-Security-Policy",
              "default-src 'none'; script-src 'self'; connect-src 'self'; img-src data:; "
              "style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'; "
              "frame-ancestors 'none'; require-trusted-types-for 'script'");
  message.set("X-Content-Type-Options", "nosniff");
  message.set("Referrer-Policy", "no-referrer");
  message.keep_alive(keep_alive);
  message.body() = std::move(response.body);
  message.prepare_payload();
  return message;
}

// Lives as long as one of its operations is under way.
template <typename Stream>
class Connection : public std::enable_shared_from_this<Connection<Stream>> {
 public:
  Connection(Stream stream, const Service& service)
      : stream_(std::move(stream)), service_(&service), count_(service.connections) {
    ++*count_;
  }
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() { --*count_; }

  void Handshake() {
    CloseAfter(kReadLimit);
    stream_.async_handshake(Stream::server, [self = this->shared_from_this()](Outcome failed) {
      if (!failed) self->Read();
    });
  }

  void Read() {
    CloseAfter(kReadLimit);
    parser_.emplace().body_limit(kMaxBodyBytes);
    http::async_read(stream_, buffer_, *parser_,
                     [self = this->shared_from_this()](Outcome failed, std::size_t) {
                       if (failed) return;
                       self->deadline_.cancel();
                       asio::post(self->service_->workers, [self] { self->Handle(); });
                     });
  }

 private:
  void CloseAfter(std::chrono::seconds limit) {
    deadline_.expires_after(limit);
    deadline_.async_wait([weak = this->weak_from_this()](Outcome cancelled) {
      const auto self = weak.lock();
      if (self && !cancelled) std::ignore = self->stream_.lowest_layer().close(cancelled);
    });
  }

  // On a worker's thread.
  void Handle() {
    http::request<http::string_body>& request = parser_->get();
    const std::string target(request.target());
    WebResponse response;
    try {
      response =
          service_->handler({.method = std::string(request.method_string()),
                             .path = target.substr(0, target.find('?')),
                             .authorization = std::string(request[http::field::authorization]),
                             .body = std::move(request.body())});
    } catch (const std::exception& error) {
      response = {.status = 500, .body = error.what()};
    }
    response_ = ToMessage(std::move(response), request.keep_alive());
    if (request.method() == http::verb::head) response_.body().clear();
    asio::post(stream_.get_executor(), [self = this->shared_from_this()] { self->Write(); });
  }

  void Write() {
    CloseAfter(kWriteLimit);
    http::async_write(stream_, response_,
                      [self = this->shared_from_this()](Outcome failed, std::size_t) {
                        if (!failed && std::exchange(self->response_, {}).keep_alive()) {
                          self->Read();
                        }
                      });
  }

  Stream stream_;
  const Service* service_;
  std::atomic<int>* count_;
  asio::steady_timer deadline_{stream_.get_executor()};
  boost::beast::flat_buffer buffer_;
  std::optional<http::request_parser<http::string_body>> parser_;
  http::response<http::string_body> response_;
};

asio::ssl::context TlsContext(const std::string& pem) try {
  asio::ssl::context tls(asio::ssl::context::tls_server);
  SSL_CTX_set_min_proto_version(tls.native_handle(), TLS1_2_VERSION);
  // Otherwise OpenSSL would ask the terminal for a locked key's password.
  tls.set_password_callback([](std::size_t, auto) { return std::string(); });
  tls.use_certificate_chain(asio::buffer(pem));
  tls.use_private_key(asio::buffer(pem), asio::ssl::context::pem);
  if (SSL_CTX_check_private_key(tls.native_handle()) != 1) {
    throw std::runtime_error("the key is another certificate's");
  }
  return tls;
} catch (const std::runtime_error& error) {
  throw Error(ErrorCode::kInvalidArgument,
              fmt::format("the dashboard's certificate file must hold a certificate, its chain and "
                          "its key with no password, all in PEM ({})",
                          error.what()));
}

Tcp::acceptor Listen(asio::io_context& context, const std::string& host, std::uint16_t port) try {
  return {context, Tcp::resolver(context).resolve(host, std::to_string(port)).begin()->endpoint()};
} catch (const boost::system::system_error& error) {
  throw Error(ErrorCode::kUnavailable, fmt::format("can't serve the dashboard on {}, port {}: {}",
                                                   host, port, error.code().message()));
}

}  // namespace

class HttpServer::Listener {
 public:
  Listener(const std::string& host, std::uint16_t port, const std::string& tls_pem, bool always_tls,
           Handler handler)
      : acceptor_(Listen(context_, host, port)),
        endpoint_(acceptor_.local_endpoint()),
        service_{.handler = std::move(handler),
                 .workers = workers_.get_executor(),
                 .connections = &connections_} {
    if (always_tls || !endpoint_.address().is_loopback()) tls_ = TlsContext(tls_pem);
    Accept();
    thread_ = std::jthread([this] { context_.run(); });
  }
  ~Listener() {
    context_.stop();
    thread_.join();
    workers_.stop();
    workers_.join();
  }

  [[nodiscard]] const Tcp::endpoint& endpoint() const { return endpoint_; }
  [[nodiscard]] bool uses_tls() const { return tls_.has_value(); }

 private:
  void Accept() {
    acceptor_.async_accept([this](Outcome failed, Tcp::socket socket) {
      if (failed) {
        pause_.expires_after(kAcceptPause);
        pause_.async_wait([this](Outcome) { Accept(); });
        return;
      }
      if (connections_ < kMaxConnections) Serve(std::move(socket));
      Accept();
    });
  }

  void Serve(Tcp::socket socket) {
    Outcome ignored;
    std::ignore = socket.set_option(Tcp::no_delay(true), ignored);
    if (tls_) {
      std::make_shared<Connection<TlsStream>>(TlsStream(std::move(socket), *tls_), service_)
          ->Handshake();
    } else {
      std::make_shared<Connection<Tcp::socket>>(std::move(socket), service_)->Read();
    }
  }

  // Connections use these two, and go with the workers and the context.
  std::atomic<int> connections_ = 0;
  std::optional<asio::ssl::context> tls_;
  asio::io_context context_;
  asio::steady_timer pause_{context_};
  Tcp::acceptor acceptor_;
  Tcp::endpoint endpoint_;
  asio::thread_pool workers_{kHandlerThreads};
  Service service_;
  std::jthread thread_;
};

HttpServer::HttpServer(const std::string& host, std::uint16_t port, const std::string& tls_pem,
                       bool always_tls, Handler handler)
    : listener_(std::make_unique<Listener>(host, port, tls_pem, always_tls, std::move(handler))) {}

HttpServer::~HttpServer() = default;

std::uint16_t HttpServer::port() const { return listener_->endpoint().port(); }

bool HttpServer::on_loopback() const { return listener_->endpoint().address().is_loopback(); }

bool HttpServer::uses_tls() const { return listener_->uses_tls(); }

}  // namespace paddock
