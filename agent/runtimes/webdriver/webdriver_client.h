// The few commands of W3C WebDriver that it takes to show a page.
#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <utility>

#include "proto/base/error.h"
#include "proto/http_client/http_client.h"

namespace paddock::agent {

// The driver's own answer that a command failed.
class WebDriverError : public Error {
 public:
  WebDriverError(std::string name, const std::string& message)
      : Error(ErrorCode::kFailedPrecondition, name + ": " + message), name_(std::move(name)) {}

  // As the standard spells it, such as "session not created".
  [[nodiscard]] const std::string& name() const { return name_; }
  // Whether the session, or its page, is no more.
  [[nodiscard]] bool tells_of_loss() const {
    return name_ == "invalid session id" || name_ == "no such window";
  }

 private:
  std::string name_;
};

// Talks to a driver on the loopback address. Besides WebDriverError, each command throws
// kUnavailable where nothing listens or the answer is no driver's, kDeadlineExceeded and
// kCancelled.
class WebDriverClient {
 public:
  explicit WebDriverClient(std::uint16_t port) : port_(port) {}

  [[nodiscard]] std::uint16_t port() const { return port_; }

  // Returns the session's id.
  [[nodiscard]] std::string NewSession(const nlohmann::json& capabilities,
                                       const Patience& patience) const;
  // Returns when the page has loaded.
  void Navigate(const std::string& session, const std::string& url, const Patience& patience) const;
  // Asks the page itself, since the browser may remember the title of one that has died.
  [[nodiscard]] std::string ReadTitle(const std::string& session, const Patience& patience) const;
  void DeleteSession(const std::string& session, const Patience& patience) const;

 private:
  std::uint16_t port_;
};

}  // namespace paddock::agent
