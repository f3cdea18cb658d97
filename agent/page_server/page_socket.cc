#include <boost/beast/core/buffers_to_string.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/websocket/ssl.hpp>
#include <boost/beast/websocket/stream.hpp>
#include <memory>
#include <utility>

#include "agent/page_server/connection.h"

namespace paddock::agent {
namespace {

namespace beast = boost::beast;

// The longest run, or the longest prompt with its tokens, is well below this.
constexpr std::size_t kMaxPageMessageBytes = std::size_t{8} << 20;

// Lives as long as one of its operations is under way.
template <typename Stream>
class PageSocket : public std::enable_shared_from_this<PageSocket<Stream>> {
 public:
  PageSocket(Stream stream, Admission admission)
      : socket_(std::move(stream)), admission_(std::move(admission)) {
    socket_.binary(true);
    socket_.read_message_max(kMaxPageMessageBytes);
  }

  void Accept(const HttpRequest& upgrade) {
    socket_.async_accept(upgrade, [self = this->shared_from_this()](beast::error_code error) {
      if (!self->Ended(error)) self->Greet();
    });
  }

 private:
  void Greet() {
    if (const auto listener = admission_.listener.lock()) listener->OnOpen();
    socket_.async_write(boost::asio::buffer(admission_.greeting),
                        [self = this->shared_from_this()](beast::error_code error, std::size_t) {
                          if (!self->Ended(error)) self->Read();
                        });
  }

  void Read() {
    socket_.async_read(buffer_,
                       [self = this->shared_from_this()](beast::error_code error, std::size_t) {
                         if (!self->Ended(error)) self->Relay();
                       });
  }

  void Relay() {
    const auto listener = admission_.listener.lock();
    if (!listener) return;
    listener->OnMessage(beast::buffers_to_string(buffer_.data()));
    buffer_.clear();
    Read();
  }

  bool Ended(beast::error_code error) const {
    if (!error) return false;
    if (const auto listener = admission_.listener.lock()) {
      listener->OnClose(error == beast::websocket::error::message_too_big
                            ? "was cut off for too long a message"
                            : kPlainClose);
    }
    return true;
  }

  beast::websocket::stream<Stream, /*deflateSupported=*/false> socket_;
  Admission admission_;
  beast::flat_buffer buffer_;
};

}  // namespace

void ServePageSocket(PlainStream stream, const HttpRequest& upgrade, Admission admission) {
  std::make_shared<PageSocket<PlainStream>>(std::move(stream), std::move(admission))
      ->Accept(upgrade);
}

void ServePageSocket(TlsStream stream, const HttpRequest& upgrade, Admission admission) {
  std::make_shared<PageSocket<TlsStream>>(std::move(stream), std::move(admission))->Accept(upgrade);
}

}  // namespace paddock::agent
