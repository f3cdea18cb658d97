#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/write.hpp>
#include <boost/beast/websocket/rfc6455.hpp>
#include <sstream>
#include <utility>

#include "agent/page_server/connection.h"
#include "proto/base/error.h"
#include "proto/base/files.h"

namespace paddock::agent {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace http = beast::http;

// So that strangers can't use up the agent's file descriptors, of which a Mac allows 256.
constexpr int kMaxStrangers = 64;
constexpr std::chrono::seconds kStrangerLimit{20};

Request Summarise(const HttpRequest& request) {
  return {.method = std::string(request.method_string()),
          .target = std::string(request.target()),
          .host = std::string(request[http::field::host]),
          .origin = std::string(request[http::field::origin]),
          .range = std::string(request[http::field::range]),
          .if_none_match = std::string(request[http::field::if_none_match])};
}

std::string FormatHeader(const Response& response, const HttpRequest& request) {
  http::response<http::empty_body> header(http::int_to_status(response.status), request.version());
  for (const auto& [name, value] : response.headers) header.set(name, value);
  if (header.result() != http::status::not_modified) {
    header.content_length(response.part.length + response.text.size());
  }
  header.keep_alive(request.keep_alive());
  std::ostringstream text;
  text << header.base();
  return text.str();
}

// Lives as long as one of its operations is under way.
template <typename Stream>
class HttpConnection : public std::enable_shared_from_this<HttpConnection<Stream>> {
 public:
  HttpConnection(Stream stream, Site& site) : stream_(std::move(stream)), site_(site) {}
  HttpConnection(const HttpConnection&) = delete;
  HttpConnection& operator=(const HttpConnection&) = delete;
  ~HttpConnection() { StopCountingAsStranger(); }

  void Handshake(Visitors& visitors) {
    stranger_among_ = &visitors;
    ++visitors.strangers;
    dismissal_.expires_after(kStrangerLimit);
    dismissal_.async_wait([weak = this->weak_from_this()](beast::error_code) {
      const auto self = weak.lock();
      if (self && self->stranger_among_ != nullptr) self->stream_.lowest_layer().close();
    });
    stream_.async_handshake(Stream::server,
                            [self = this->shared_from_this(), &visitors](beast::error_code error) {
                              if (error) ++visitors.failed_handshakes;
                              if (!error) self->ReadRequest();
                            });
  }

  void ReadRequest() {
    request_ = {};
    http::async_read(stream_, buffer_, request_,
                     [self = this->shared_from_this()](beast::error_code error, std::size_t) {
                       if (!error) self->Respond();
                     });
  }

 private:
  void StopCountingAsStranger() {
    if (stranger_among_ != nullptr) --std::exchange(stranger_among_, nullptr)->strangers;
  }

  void Respond() {
    const Request request = Summarise(request_);
    const bool wants_socket = beast::websocket::is_upgrade(request_);
    if (std::optional<Admission> admission = wants_socket ? site_.Admit(request) : std::nullopt) {
      StopCountingAsStranger();
      ServePageSocket(std::move(stream_), request_, std::move(*admission));
      return;
    }
    const Response response = wants_socket ? Response{.status = 403} : site_.Answer(request);
    if (!response.file.empty()) StopCountingAsStranger();
    const bool wants_body = request_.method() != http::verb::head;
    unsent_ = wants_body ? response.part : ByteRange();
    if (unsent_.length > 0) file_ = File::OpenToRead(response.file);
    Send(FormatHeader(response, request_) + (wants_body ? response.text : ""));
  }

  void Send(std::string bytes) {
    outgoing_ = std::move(bytes);
    asio::async_write(stream_, asio::buffer(outgoing_),
                      [self = this->shared_from_this()](beast::error_code error, std::size_t) {
                        if (!error) self->SendMore();
                      });
  }

  void SendMore() {
    if (!file_ || unsent_.length == 0) {
      file_.reset();
      if (request_.keep_alive()) ReadRequest();
      return;
    }
    std::string chunk =
        file_->Read(unsent_.offset, std::min<std::uint64_t>(unsent_.length, kChunkBytes));
    if (chunk.empty()) throw Error(ErrorCode::kDataLoss, "a cached file is shorter than it was");
    unsent_.offset += chunk.size();
    unsent_.length -= chunk.size();
    Send(std::move(chunk));
  }

  Stream stream_;
  Site& site_;
  // Null for a connection that is known to be a job's, or is from this computer.
  Visitors* stranger_among_ = nullptr;
  asio::steady_timer dismissal_{stream_.get_executor()};
  beast::flat_buffer buffer_;
  HttpRequest request_;
  std::optional<File> file_;
  ByteRange unsent_;
  std::string outgoing_;
};

}  // namespace

void ServeHttp(PlainStream stream, Site& site) {
  std::make_shared<HttpConnection<PlainStream>>(std::move(stream), site)->ReadRequest();
}

void ServeHttps(TlsStream stream, Site& site, Visitors& visitors) {
  if (visitors.strangers >= kMaxStrangers) return;
  std::make_shared<HttpConnection<TlsStream>>(std::move(stream), site)->Handshake(visitors);
}

}  // namespace paddock::agent
