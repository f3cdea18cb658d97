// The server's inside. Beast is slow to compile, so only its own sources include this.
#pragma once

#include <atomic>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/message.hpp>

#include "agent/page_server/site.h"

namespace paddock::agent {

using PlainStream = boost::asio::ip::tcp::socket;
using TlsStream = boost::asio::ssl::stream<PlainStream>;
using HttpRequest = boost::beast::http::request<boost::beast::http::empty_body>;

// Those who connect over HTTPS, who may be anyone on the network.
struct Visitors {
  // Connections that have not yet asked for a job's file. Only the server's thread touches it.
  int strangers = 0;
  std::atomic<std::uint64_t> failed_handshakes = 0;
};

// These answer a connection's requests until it closes. They return at once.
void ServeHttp(PlainStream stream, Site& site);
void ServeHttps(TlsStream stream, Site& site, Visitors& visitors);

// Answers the request to upgrade, sends the greeting, and relays the page's messages until the
// socket closes. Returns at once.
void ServePageSocket(PlainStream stream, const HttpRequest& upgrade, Admission admission);
void ServePageSocket(TlsStream stream, const HttpRequest& upgrade, Admission admission);

}  // namespace paddock::agent
