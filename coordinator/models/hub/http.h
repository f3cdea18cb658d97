// One HTTP request, by libcurl.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace paddock {

struct HttpRequest {
  std::string url;
  // Sent to the URL's own host only, and not on to where that redirects.
  std::string bearer_token;
  // Such as "100-" or "0-99".
  std::string range;
  // Gets the status and each piece of the body of a 2xx answer. With it, the request is a GET that
  // follows redirects. Without it, the request is a HEAD that doesn't.
  std::function<void(int status, std::string_view bytes)> on_body;
  // Called about once a second at least. Throw from either function to give up.
  std::function<void()> on_tick;
};

struct HttpResponse {
  int status = 0;
  // By lower-case name.
  std::map<std::string, std::string> headers;
  // Where a redirect leads, as a whole URL.
  std::string redirect_url;
  // From Retry-After, in either of its forms. Zero without it.
  std::chrono::seconds retry_after{};
};

// Throws kUnavailable where there was no answer, or only part of one.
HttpResponse Fetch(const HttpRequest& request);

// Makes text safe as one segment of a URL's path.
std::string EscapeSegment(const std::string& text);

}  // namespace paddock
