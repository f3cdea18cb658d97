#include "agent/runtimes/webdriver/webdriver_client.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <nlohmann/json.hpp>
#include <optional>

namespace paddock::agent {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace http = beast::http;
using Json = nlohmann::json;
using Tcp = asio::ip::tcp;

void RunWithin(asio::io_context& context, const Patience& patience) {
  const Clock::time_point deadline = Clock::now() + patience.limit;
  {
    const std::stop_callback interrupt(patience.stop, [&] { context.stop(); });
    context.run_until(deadline);
  }
  if (!patience.stop.stop_requested()) return;
  context.restart();
  context.run_until(std::min(deadline, Clock::now() + patience.after_stop));
}

http::response<http::string_body> Exchange(std::uint16_t port,
                                           const http::request<http::string_body>& request,
                                           const Patience& patience) {
  asio::io_context context;
  Tcp::socket socket(context);
  beast::flat_buffer buffer;
  http::response<http::string_body> response;
  std::optional<beast::error_code> outcome;

  const auto on_read = [&](beast::error_code error, std::size_t) { outcome = error; };
  const auto on_written = [&](beast::error_code error, std::size_t) {
    if (error) outcome = error;
    if (!error) http::async_read(socket, buffer, response, on_read);
  };
  socket.async_connect({asio::ip::address_v4::loopback(), port}, [&](beast::error_code error) {
    if (error) outcome = error;
    if (!error) http::async_write(socket, request, on_written);
  });
  RunWithin(context, patience);

  if (!outcome) {
    ThrowIfStopped(patience.stop);
    throw Error(ErrorCode::kDeadlineExceeded,
                fmt::format("the driver did not answer in {:g} s", Seconds(patience.limit)));
  }
  if (*outcome) {
    throw Error(ErrorCode::kUnavailable, "can't reach the driver: " + outcome->message());
  }
  return response;
}

// Empty unless `object` is one, and has a string there.
std::string TextAt(const Json& object, const char* key) {
  const auto found = object.find(key);
  return found != object.end() && found->is_string() ? found->get<std::string>() : "";
}

// Returns the answer's value. A null body is none.
Json Send(std::uint16_t port, http::verb method, const std::string& path, const Json& body,
          const Patience& patience) {
  constexpr unsigned kHttp11 = 11;
  http::request<http::string_body> request(method, path, kHttp11);
  request.set(http::field::host, fmt::format("localhost:{}", port));
  if (!body.is_null()) {
    request.set(http::field::content_type, "application/json; charset=utf-8");
    request.body() = body.dump();
  }
  request.prepare_payload();

  const http::response<http::string_body> response = Exchange(port, request, patience);
  const Json answer = Json::parse(response.body(), nullptr, /*allow_exceptions=*/false);
  if (answer.contains("value")) {
    const Json& value = answer["value"];
    if (response.result() == http::status::ok) return value;
    if (const std::string name = TextAt(value, "error"); !name.empty()) {
      throw WebDriverError(name, TextAt(value, "message"));
    }
  }
  throw Error(
      ErrorCode::kUnavailable,
      fmt::format("the driver's answer, of status {}, is not WebDriver's", response.result_int()));
}

}  // namespace

std::string WebDriverClient::NewSession(const Json& capabilities, const Patience& patience) const {
  const Json body = {{"capabilities", {{"alwaysMatch", capabilities}}}};
  std::string id = TextAt(Send(port_, http::verb::post, "/session", body, patience), "sessionId");
  // It becomes a part of paths.
  const auto is_plain = [](char letter) { return absl::ascii_isalnum(letter) || letter == '-'; };
  if (id.empty() || !std::ranges::all_of(id, is_plain)) {
    throw Error(ErrorCode::kUnavailable, "the driver's answer names no session");
  }
  return id;
}

void WebDriverClient::Navigate(const std::string& session, const std::string& url,
                               const Patience& patience) const {
  Send(port_, http::verb::post, fmt::format("/session/{}/url", session), {{"url", url}}, patience);
}

std::string WebDriverClient::ReadTitle(const std::string& session, const Patience& patience) const {
  const Json title = Send(port_, http::verb::post, fmt::format("/session/{}/execute/sync", session),
                          {{"script", "return document.title"}, {"args", Json::array()}}, patience);
  return title.is_string() ? title.get<std::string>() : "";
}

void WebDriverClient::DeleteSession(const std::string& session, const Patience& patience) const {
  Send(port_, http::verb::delete_, "/session/" + session, nullptr, patience);
}

std::uint16_t FreeLoopbackPort() {
  asio::io_context context;
  return Tcp::acceptor(context, {asio::ip::address_v4::loopback(), 0}).local_endpoint().port();
}

}  // namespace paddock::agent
