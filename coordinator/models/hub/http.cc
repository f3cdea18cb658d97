#include "coordinator/models/hub/http.h"

#include <absl/strings/ascii.h>
#include <curl/curl.h>

#include <exception>
#include <memory>

#include "proto/base/error.h"

namespace paddock {
namespace {

constexpr long kConnectSeconds = 15;
constexpr long kStallSeconds = 60;

using Handle = std::unique_ptr<CURL, decltype(&curl_easy_cleanup)>;

Handle NewHandle() {
  [[maybe_unused]] static const CURLcode kInitialised = curl_global_init(CURL_GLOBAL_DEFAULT);
  return {curl_easy_init(), curl_easy_cleanup};
}

int StatusOf(CURL* curl) {
  long status = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  return static_cast<int>(status);
}

// Carries exceptions around libcurl, which is C.
struct Transfer {
  const HttpRequest* request;
  CURL* curl;
  std::exception_ptr failure;

  template <typename Step>
  bool Try(const Step& step) {
    try {
      step();
    } catch (...) {
      failure = std::current_exception();
    }
    return !failure;
  }

  static std::size_t OnBody(char* data, std::size_t /*one*/, std::size_t size, Transfer* transfer) {
    const int status = StatusOf(transfer->curl);
    if (status / 100 != 2) return size;
    return transfer->Try([&] { transfer->request->on_body(status, {data, size}); }) ? size : 0;
  }

  static int OnTick(Transfer* transfer, curl_off_t /*unused*/, curl_off_t /*unused*/,
                    curl_off_t /*unused*/, curl_off_t /*unused*/) {
    return transfer->Try(transfer->request->on_tick) ? 0 : 1;
  }
};

void Configure(const HttpRequest& request, Transfer& transfer) {
  CURL* curl = transfer.curl;
  curl_easy_setopt(curl, CURLOPT_URL, request.url.c_str());
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "paddock/" PADDOCK_VERSION);
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, kStallSeconds);
  if (!request.bearer_token.empty()) {
    curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, request.bearer_token.c_str());
  }
  if (!request.range.empty()) curl_easy_setopt(curl, CURLOPT_RANGE, request.range.c_str());
  if (request.on_body) {
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(curl, CURLOPT_MAXREDIRS, 10L);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, &Transfer::OnBody);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &transfer);
  } else {
    curl_easy_setopt(curl, CURLOPT_NOBODY, 1L);
  }
  if (request.on_tick) {
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, &Transfer::OnTick);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &transfer);
  }
}

}  // namespace

HttpResponse Fetch(const HttpRequest& request) {
  const Handle curl = NewHandle();
  Transfer transfer = {.request = &request, .curl = curl.get()};
  Configure(request, transfer);
  const CURLcode code = curl_easy_perform(curl.get());
  if (transfer.failure) std::rethrow_exception(transfer.failure);
  if (code != CURLE_OK) throw Error(ErrorCode::kUnavailable, curl_easy_strerror(code));

  HttpResponse response = {.status = StatusOf(curl.get())};
  curl_header* header = nullptr;
  while ((header = curl_easy_nextheader(curl.get(), CURLH_HEADER, -1, header)) != nullptr) {
    response.headers[absl::AsciiStrToLower(header->name)] = header->value;
  }
  const char* redirect_url = nullptr;
  curl_easy_getinfo(curl.get(), CURLINFO_REDIRECT_URL, &redirect_url);
  if (redirect_url != nullptr) response.redirect_url = redirect_url;
  curl_off_t retry_after = 0;
  curl_easy_getinfo(curl.get(), CURLINFO_RETRY_AFTER, &retry_after);
  response.retry_after = std::chrono::seconds(retry_after);
  return response;
}

std::string EscapeSegment(const std::string& text) {
  const std::unique_ptr<char, decltype(&curl_free)> escaped(
      curl_easy_escape(NewHandle().get(), text.c_str(), static_cast<int>(text.size())), curl_free);
  return escaped.get();
}

}  // namespace paddock
