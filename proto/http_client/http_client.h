// One HTTP request, by libcurl.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "proto/base/waiting.h"

namespace paddock {

// How long to wait for a whole answer.
struct Patience {
  Clock::duration limit;
  std::stop_token stop;
  // What is left of the limit after a stop, for a request that must not be left half done.
  Clock::duration after_stop{};
};

struct HttpRequest {
  // Only a GET follows redirects.
  std::string method = "GET";
  std::string url;
  std::map<std::string, std::string> headers;
  std::string body;
  // Sent to the URL's own host only, and not on to where that redirects.
  std::string bearer_token;
  // Such as "100-" or "0-99".
  std::string range;
  // The environment's, if it names one.
  bool may_use_proxy = true;
  // Without it, a request lasts until it has stalled for a minute.
  std::optional<Patience> patience;
  // If set, it gets the status and each piece of the body of a 2xx answer, and no body is kept.
  std::function<void(int status, std::string_view bytes)> on_body;
  // Called once a second at least. Throw from either function to give up.
  std::function<void()> on_tick;
};

struct HttpResponse {
  int status = 0;
  // By lower-case name.
  std::map<std::string, std::string> headers;
  std::string body;
  // Where a redirect leads, as a whole URL.
  std::string redirect_url;
  // From Retry-After, in either of its forms. Zero without it.
  std::chrono::seconds retry_after{};
};

// Throws kUnavailable where there was no answer, only part of one, or over 8 MiB of body to keep.
// When its patience ends, it throws kCancelled after a stop, and otherwise kDeadlineExceeded.
HttpResponse Fetch(const HttpRequest& request);

}  // namespace paddock
