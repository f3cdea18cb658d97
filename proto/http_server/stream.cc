#include "proto/http_server/stream.h"

#include <boost/asio/post.hpp>
#include <boost/asio/write.hpp>
#include <tuple>

namespace paddock::http_internal {

Stream::Stream(Socket socket, asio::ssl::context* tls) : socket_(std::move(socket)) {
  Outcome ignored;
  std::ignore = socket_.set_option(asio::ip::tcp::no_delay(true), ignored);
  if (tls != nullptr) tls_.emplace(socket_, *tls);
}

void Stream::Handshake(const std::function<void(Outcome)>& done) {
  if (tls_) {
    tls_->async_handshake(asio::ssl::stream_base::server, done);
  } else {
    done({});
  }
}

void Stream::Write(asio::const_buffer bytes, Handler done) {
  asio::async_write(*this, bytes, std::move(done));
}

void Stream::Close() {
  Outcome ignored;
  std::ignore = socket_.close(ignored);
}

void Stream::ReadSome(asio::mutable_buffer buffer, Handler done) {
  if (tls_) {
    tls_->async_read_some(buffer, std::move(done));
  } else {
    socket_.async_read_some(buffer, std::move(done));
  }
}

void Stream::WriteSome(asio::const_buffer buffer, Handler done) {
  if (tls_) {
    tls_->async_write_some(buffer, std::move(done));
  } else {
    socket_.async_write_some(buffer, std::move(done));
  }
}

void Stream::Finish(Handler done) {
  Close();
  asio::post(get_executor(), [done = std::move(done)] { done({}, 0); });
}

}  // namespace paddock::http_internal
