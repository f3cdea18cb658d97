#include "proto/http_client/http_client.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/ascii.h>
#include <curl/curl.h>
#include <fmt/core.h>

#include <algorithm>
#include <exception>
#include <memory>
#include <utility>

#include "proto/base/error.h"

namespace paddock {
namespace {

constexpr long kConnectSeconds = 15;
constexpr long kStallSeconds = 60;
constexpr std::chrono::seconds kTickInterval{1};
constexpr std::size_t kMaxKeptBytes = std::size_t{8} << 20;

class Transfer {
 public:
  explicit Transfer(const HttpRequest& request) : request_(request) {
    Set(CURLOPT_URL, request.url.c_str());
    Set(CURLOPT_PROTOCOLS_STR, "http,https");
    Set(CURLOPT_USERAGENT, "paddock/" PADDOCK_VERSION);
    Set(CURLOPT_NOSIGNAL, 1L);
    Set(CURLOPT_WRITEFUNCTION, &Transfer::OnBody);
    Set(CURLOPT_WRITEDATA, this);
    if (!request.may_use_proxy) Set(CURLOPT_PROXY, "");
    if (!request.patience) {
      Set(CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
      Set(CURLOPT_LOW_SPEED_LIMIT, 1L);
      Set(CURLOPT_LOW_SPEED_TIME, kStallSeconds);
    }
    SetMethodAndBody();
    SetHeaders();
  }

  HttpResponse Run() {
    const CURLcode code = Perform();
    if (failure_) std::rethrow_exception(failure_);
    if (code != CURLE_OK) throw Error(ErrorCode::kUnavailable, curl_easy_strerror(code));

    HttpResponse response = {
        .status = Status(),
        .body = std::move(kept_body_),
        .retry_after = std::chrono::seconds(Get<curl_off_t>(CURLINFO_RETRY_AFTER))};
    curl_header* header = nullptr;
    while ((header = curl_easy_nextheader(curl_.get(), CURLH_HEADER, -1, header)) != nullptr) {
      response.headers[absl::AsciiStrToLower(header->name)] = header->value;
    }
    if (const auto* url = Get<const char*>(CURLINFO_REDIRECT_URL)) response.redirect_url = url;
    return response;
  }

 private:
  template <typename Value>
  void Set(CURLoption option, Value value) {
    curl_easy_setopt(curl_.get(), option, value);
  }

  template <typename Value>
  [[nodiscard]] Value Get(CURLINFO fact) const {
    Value value{};
    curl_easy_getinfo(curl_.get(), fact, &value);
    return value;
  }

  [[nodiscard]] int Status() const { return static_cast<int>(Get<long>(CURLINFO_RESPONSE_CODE)); }

  void SetMethodAndBody() {
    if (request_.method == "GET") {
      Set(CURLOPT_FOLLOWLOCATION, 1L);
      Set(CURLOPT_MAXREDIRS, 10L);
    } else if (request_.method == "HEAD") {
      Set(CURLOPT_NOBODY, 1L);
    } else {
      Set(CURLOPT_CUSTOMREQUEST, request_.method.c_str());
    }
    if (request_.body.empty()) return;
    Set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request_.body.size()));
    Set(CURLOPT_POSTFIELDS, request_.body.data());
  }

  void SetHeaders() {
    for (const auto& [name, value] : request_.headers) {
      headers_.reset(
          curl_slist_append(headers_.release(), fmt::format("{}: {}", name, value).c_str()));
    }
    Set(CURLOPT_HTTPHEADER, headers_.get());
    if (!request_.range.empty()) Set(CURLOPT_RANGE, request_.range.c_str());
    if (request_.bearer_token.empty()) return;
    Set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    Set(CURLOPT_XOAUTH2_BEARER, request_.bearer_token.c_str());
  }

  // As curl_easy_perform() does, but a stop wakes it.
  CURLcode Perform() {
    const std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> loop(curl_multi_init(),
                                                                     curl_multi_cleanup);
    Check(curl_multi_add_handle(loop.get(), curl_.get()));
    const absl::Cleanup remove = [&] { curl_multi_remove_handle(loop.get(), curl_.get()); };
    const std::stop_callback wake(request_.patience ? request_.patience->stop : std::stop_token(),
                                  [&] { curl_multi_wakeup(loop.get()); });
    for (int count = 0;;) {
      const auto wait = std::chrono::ceil<std::chrono::milliseconds>(TimeUntilNextLook());
      if (request_.on_tick) request_.on_tick();
      Check(curl_multi_perform(loop.get(), &count));
      if (const CURLMsg* end = curl_multi_info_read(loop.get(), &count)) return end->data.result;
      Check(curl_multi_poll(loop.get(), nullptr, 0, static_cast<int>(wait.count()), nullptr));
    }
  }

  static void Check(CURLMcode code) {
    if (code != CURLM_OK) throw Error(ErrorCode::kUnavailable, curl_multi_strerror(code));
  }

  // Throws once the request's patience has ended.
  Clock::duration TimeUntilNextLook() {
    if (!request_.patience) return kTickInterval;
    const auto& [limit, stop, after_stop] = *request_.patience;
    const Clock::duration spent = Clock::now() - started_at_;
    if (stop.stop_requested()) limit_after_stop_ = std::min(limit_after_stop_, spent + after_stop);
    const Clock::duration left = std::min(limit, limit_after_stop_) - spent;
    if (left > Clock::duration::zero()) return std::min<Clock::duration>(left, kTickInterval);
    ThrowIfStopped(stop);
    throw Error(ErrorCode::kDeadlineExceeded, fmt::format("no answer in {:g} s", Seconds(limit)));
  }

  void TakeBody(std::string_view bytes) {
    if (request_.on_body) {
      if (const int status = Status(); status / 100 == 2) request_.on_body(status, bytes);
      return;
    }
    kept_body_ += bytes;
    if (kept_body_.size() > kMaxKeptBytes) {
      throw Error(ErrorCode::kUnavailable, "the answer is too long");
    }
  }

  // Carries exceptions around libcurl, which is C.
  static std::size_t OnBody(char* data, std::size_t /*one*/, std::size_t size, Transfer* self) try {
    self->TakeBody({data, size});
    return size;
  } catch (...) {
    self->failure_ = std::current_exception();
    return 0;
  }

  const HttpRequest& request_;
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers_{nullptr,
                                                                       curl_slist_free_all};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl_{curl_easy_init(), curl_easy_cleanup};
  Clock::time_point started_at_ = Clock::now();
  Clock::duration limit_after_stop_ = Clock::duration::max();
  std::string kept_body_;
  std::exception_ptr failure_;
};

}  // namespace

HttpResponse Fetch(const HttpRequest& request) {
  [[maybe_unused]] static const CURLcode kInitialised = curl_global_init(CURL_GLOBAL_DEFAULT);
  return Transfer(request).Run();
}

}  // namespace paddock
