#include "agent/runtimes/webdriver/webdriver_client.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

namespace paddock::agent {
namespace {

using Json = nlohmann::json;

HttpResponse AskDriver(const HttpRequest& request) try {
  return Fetch(request);
} catch (const Error& error) {
  if (error.code() == ErrorCode::kCancelled) throw;
  throw Error(error.code(), error.code() == ErrorCode::kDeadlineExceeded
                                ? fmt::format("the driver did not answer in {:g} s",
                                              Seconds(request.patience->limit))
                                : fmt::format("can't reach the driver: {}", error.what()));
}

// Empty unless `object` is one, and has a string there.
std::string TextAt(const Json& object, const char* key) {
  const auto found = object.find(key);
  return found != object.end() && found->is_string() ? found->get<std::string>() : "";
}

// Returns the answer's value. A null body is none.
Json Send(std::uint16_t port, const char* method, const std::string& path, const Json& body,
          const Patience& patience) {
  HttpRequest request = {.method = method,
                         .url = fmt::format("http://127.0.0.1:{}{}", port, path),
                         .headers = {{"Host", fmt::format("localhost:{}", port)}},
                         .may_use_proxy = false,
                         .patience = patience};
  if (!body.is_null()) {
    request.headers["Content-Type"] = "application/json; charset=utf-8";
    request.body = body.dump();
  }
  const HttpResponse response = AskDriver(request);
  const Json answer = Json::parse(response.body, nullptr, /*allow_exceptions=*/false);
  if (answer.contains("value")) {
    const Json& value = answer["value"];
    if (response.status == 200) return value;
    if (const std::string name = TextAt(value, "error"); !name.empty()) {
      throw WebDriverError(name, TextAt(value, "message"));
    }
  }
  throw Error(
      ErrorCode::kUnavailable,
      fmt::format("the driver's answer, of status {}, is not WebDriver's", response.status));
}

}  // namespace

std::string WebDriverClient::NewSession(const Json& capabilities, const Patience& patience) const {
  const Json body = {{"capabilities", {{"alwaysMatch", capabilities}}}};
  std::string id = TextAt(Send(port_, "POST", "/session", body, patience), "sessionId");
  // It becomes a part of paths.
  const auto is_plain = [](char letter) { return absl::ascii_isalnum(letter) || letter == '-'; };
  if (id.empty() || !std::ranges::all_of(id, is_plain)) {
    throw Error(ErrorCode::kUnavailable, "the driver's answer names no session");
  }
  return id;
}

void WebDriverClient::Navigate(const std::string& session, const std::string& url,
                               const Patience& patience) const {
  Send(port_, "POST", fmt::format("/session/{}/url", session), {{"url", url}}, patience);
}

std::string WebDriverClient::ReadTitle(const std::string& session, const Patience& patience) const {
  const Json title = Send(port_, "POST", fmt::format("/session/{}/execute/sync", session),
                          {{"script", "return document.title"}, {"args", Json::array()}}, patience);
  return title.is_string() ? title.get<std::string>() : "";
}

void WebDriverClient::DeleteSession(const std::string& session, const Patience& patience) const {
  Send(port_, "DELETE", "/session/" + session, nullptr, patience);
}

}  // namespace paddock::agent
