// A TCP connection, with or without TLS. Beast's templates are then compiled for one kind of
// stream, and those of TLS and sockets for one kind of handler, which halves the compile time.
#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl/context.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/beast/core/role.hpp>
#include <functional>
#include <memory>
#include <optional>
#include <utility>

namespace paddock::http_internal {

namespace asio = boost::asio;
using Outcome = boost::system::error_code;

// Handlers are called on the thread that runs the context, which must be only one.
class Stream {
 public:
  using executor_type = asio::io_context::executor_type;
  using Socket = asio::basic_stream_socket<asio::ip::tcp, executor_type>;
  using Handler = std::function<void(Outcome, std::size_t)>;

  // `tls` is null for a plain stream.
  Stream(Socket socket, asio::ssl::context* tls);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  // On a plain stream it succeeds at once.
  void Handshake(const std::function<void(Outcome)>& done);
  void Write(asio::const_buffer bytes, Handler done);
  // Ends the operations that are under way.
  void Close();

  // What Beast asks of a stream.
  executor_type get_executor() noexcept { return socket_.get_executor(); }

  template <typename Buffers, typename Done>
  void async_read_some(const Buffers& buffers, Done done) {
    ReadSome(FirstOf<asio::mutable_buffer>(buffers), Shared(std::move(done)));
  }

  template <typename Buffers, typename Done>
  void async_write_some(const Buffers& buffers, Done done) {
    WriteSome(FirstOf<asio::const_buffer>(buffers), Shared(std::move(done)));
  }

  // NOLINTBEGIN(readability-identifier-naming): Beast looks for these names.
  friend void beast_close_socket(Stream& stream) { stream.Close(); }

  template <typename Done>
  friend void async_teardown(boost::beast::role_type, Stream& stream, Done done) {
    stream.Finish(
        Shared([done = std::move(done)](Outcome, std::size_t) mutable { done(Outcome()); }));
  }
  // NOLINTEND(readability-identifier-naming)

 private:
  template <typename Buffer, typename Buffers>
  static Buffer FirstOf(const Buffers& buffers) {
    const auto end = asio::buffer_sequence_end(buffers);
    for (auto next = asio::buffer_sequence_begin(buffers); next != end; ++next) {
      if (const Buffer buffer = *next; buffer.size() > 0) return buffer;
    }
    return {};
  }

  // Beast's handlers can't be copied.
  template <typename Done>
  static Handler Shared(Done done) {
    return [shared = std::make_shared<Done>(std::move(done))](Outcome failed, std::size_t bytes) {
      (*shared)(failed, bytes);
    };
  }

  void ReadSome(asio::mutable_buffer buffer, Handler done);
  void WriteSome(asio::const_buffer buffer, Handler done);
  // Closes it after a WebSocket's last frame.
  void Finish(Handler done);

  Socket socket_;
  std::optional<asio::ssl::stream<Socket&>> tls_;
};

}  // namespace paddock::http_internal
