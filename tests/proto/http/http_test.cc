// The client and the server, each against the other.
#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <netdb.h>
#include <sys/socket.h>

#include <cstdlib>
#include <optional>

#include "proto/base/descriptor.h"
#include "proto/base/free_port.h"
#include "proto/http_client/http_client.h"
#include "proto/http_client/url.h"
#include "proto/http_server/http_server.h"

namespace paddock {
namespace {

using std::chrono::hours;
using std::chrono::milliseconds;
using testing::HasSubstr;
using testing::StartsWith;

class HttpTest : public testing::Test {
 protected:
  ~HttpTest() override { ending_.request_stop(); }

  void Serve(HttpServerOptions options) {
    server_.emplace(std::move(options));
    server_->Start(
        {.answer = [this](const WebRequest& request) { return Answer(request); },
         .on_error = [this](const std::exception& error) { heard_.Push(error.what()); }});
  }

  WebResponse Answer(const WebRequest& request) {
    const std::string path = request.path();
    if (path == "/throw") throw Error(ErrorCode::kInternal, "broken");
    if (path == "/huge") return {.body = std::string(std::size_t{32} << 20, 'x')};
    if (path == "/hang") {
      stop_.request_stop();
      SleepFor(hours(1), ending_.get_token());
    }
    return {.status = path == "/missing" ? 404U : 200U,
            .body = fmt::format("{} {} {}", request.method, request.host, request.body),
            .trusts_client = path == "/secret"};
  }

  [[nodiscard]] std::string Url(const std::string& path) const {
    return fmt::format("http://127.0.0.1:{}{}", server_->port(), path);
  }

  static std::optional<ErrorCode> FailureOf(const HttpRequest& request) try {
    Fetch(request);
    return std::nullopt;
  } catch (const Error& error) {
    return error.code();
  }

  [[nodiscard]] Descriptor Connect() const {
    addrinfo* address = nullptr;
    EXPECT_EQ(getaddrinfo("127.0.0.1", std::to_string(server_->port()).c_str(), nullptr, &address),
              0);
    Descriptor connection(socket(AF_INET, SOCK_STREAM, 0));
    EXPECT_EQ(connect(connection.get(), address->ai_addr, address->ai_addrlen), 0);
    freeaddrinfo(address);
    return connection;
  }

  // Empty once the server has closed it.
  static std::string Receive(const Descriptor& connection) {
    std::string bytes(4096, '\0');
    bytes.resize(std::max<ssize_t>(0, recv(connection.get(), bytes.data(), bytes.size(), 0)));
    return bytes;
  }

  static std::string Ask(const Descriptor& connection, const std::string& line) {
    const std::string request = line + " HTTP/1.1\r\n\r\n";
    send(connection.get(), request.data(), request.size(), MSG_NOSIGNAL);
    return Receive(connection);
  }

  std::stop_source stop_;
  std::stop_source ending_;
  Mailbox<std::string> heard_;
  std::optional<HttpServer> server_;
};

TEST_F(HttpTest, CarriesMethodHeadersAndBodiesUpToTheLimits) {
  Serve({.max_body_bytes = 4});
  HttpRequest request = {.method = "PUT",
                         .url = Url("/missing"),
                         .headers = {{"Host", "named"}},
                         .body = "1234",
                         .may_use_proxy = false};
  const HttpResponse response = Fetch(request);
  EXPECT_EQ(response.status, 404);
  EXPECT_EQ(response.body, "PUT named 1234");
  request.body = "12345";
  EXPECT_EQ(FailureOf(request), ErrorCode::kUnavailable);
  EXPECT_EQ(FailureOf({.url = Url("/huge"), .may_use_proxy = false}), ErrorCode::kUnavailable);
}

TEST_F(HttpTest, ClientCanKeepClearOfTheProxy) {
  Serve({});
  // Nothing listens there.
  setenv("http_proxy", fmt::format("http://127.0.0.1:{}", FreeLoopbackPort()).c_str(), 1);
  setenv("no_proxy", "elsewhere.invalid", 1);
  const absl::Cleanup forget = [] {
    unsetenv("http_proxy");
    unsetenv("no_proxy");
  };
  EXPECT_EQ(FailureOf({.url = Url("/")}), ErrorCode::kUnavailable);
  EXPECT_EQ(FailureOf({.url = Url("/"), .may_use_proxy = false}), std::nullopt);
}

TEST_F(HttpTest, ClientWaitsOnlyAsLongAsItsPatience) {
  Serve({.answer_threads = 3});
  const auto failure = [&](const char* path, const Patience& patience) {
    return FailureOf({.url = Url(path), .may_use_proxy = false, .patience = patience});
  };
  EXPECT_EQ(failure("/hang", {hours(1), stop_.get_token()}), ErrorCode::kCancelled);
  EXPECT_EQ(failure("/hang", {milliseconds(50)}), ErrorCode::kDeadlineExceeded);
  EXPECT_EQ(failure("/", {hours(1), stop_.get_token()}), ErrorCode::kCancelled);
  EXPECT_EQ(failure("/", {hours(1), stop_.get_token(), hours(1)}), std::nullopt);
}

TEST_F(HttpTest, HandlerThatThrowsLosesOnlyItsConnection) {
  for (const int threads : {0, 1}) {
    Serve({.answer_threads = threads});
    EXPECT_EQ(Ask(Connect(), "GET /throw"), "");
    EXPECT_EQ(heard_.Pop(kNever), "broken");
    EXPECT_THAT(Ask(Connect(), "HEAD /"), StartsWith("HTTP/1.1 200"));
  }
}

TEST_F(HttpTest, OnlyStrangersCountTowardsTheLimitOfConnections) {
  Serve({.strangers = {.connections = 1}});
  const Descriptor first = Connect();
  EXPECT_NE(Ask(first, "HEAD /"), "");
  EXPECT_EQ(Ask(Connect(), "HEAD /"), "");
  EXPECT_NE(Ask(first, "HEAD /secret"), "");
  EXPECT_NE(Ask(Connect(), "HEAD /"), "");
}

TEST_F(HttpTest, BusyStrangerMustLeaveAndATrustedClientMayStay) {
  Serve({.strangers = {.stay = milliseconds(1000)}});
  const Descriptor trusted = Connect();
  EXPECT_NE(Ask(trusted, "HEAD /secret"), "");
  const Descriptor stranger = Connect();
  while (!Ask(stranger, "HEAD /").empty()) SleepFor(milliseconds(20), {});
  EXPECT_NE(Ask(trusted, "HEAD /"), "");
}

TEST_F(HttpTest, StrangerWhoIsSlowToAskOrToReadIsClosed) {
  Serve({.strangers = {.read = milliseconds(20)}});
  EXPECT_EQ(Receive(Connect()), "");

  Serve({.strangers = {.connections = 1, .write = milliseconds(200)}});
  const Descriptor stalled = Connect();
  Ask(stalled, "GET /huge");
  while (Ask(Connect(), "HEAD /").empty()) SleepFor(milliseconds(20), {});
}

TEST_F(HttpTest, SaysWhyItCannotServe) {
  Serve({});
  EXPECT_THAT([&] { HttpServer({.name = "it", .port = server_->port()}); },
              testing::ThrowsMessage<Error>(HasSubstr("can't serve it on 127.0.0.1")));
  EXPECT_THAT([] { HttpServer({.name = "it", .tls_pem = "junk", .always_tls = true}); },
              testing::ThrowsMessage<Error>(HasSubstr("certificate file must hold")));
}

TEST(UrlTest, EscapesCanBeUndone) {
  EXPECT_EQ(EscapePath("a b/é?%"), "/a%20b/%C3%A9%3F%25");
  EXPECT_EQ(Unescape("/a%20b/%C3%A9%3F%25"), "/a b/é?%");
  EXPECT_EQ(Unescape("%00%zz%"), std::string("\0%zz%", 5));
}

}  // namespace
}  // namespace paddock
