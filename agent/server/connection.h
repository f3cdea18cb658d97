// The server's inside. Beast is slow to compile, so only its own sources include this.
#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/message.hpp>

#include "agent/server/site.h"

namespace paddock::agent {

// All that connections know of their transport.
using Stream = boost::asio::ip::tcp::socket;
using HttpRequest = boost::beast::http::request<boost::beast::http::empty_body>;

// Answers the request to upgrade, sends the greeting, and relays the page's messages until the
// socket closes. Returns at once.
void ServePageSocket(Stream stream, const HttpRequest& upgrade, Admission admission);

}  // namespace paddock::agent
