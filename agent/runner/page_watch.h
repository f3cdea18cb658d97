#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>

#include "agent/page_server/site.h"
#include "agent/report/report_builder.h"
#include "proto/base/waiting.h"

namespace paddock::agent {

// The deadlines that are the same for every job.
struct PageLimits {
  // From the launch until the page connects.
  Clock::duration opening = std::chrono::seconds(60);
  // Between two messages of the page.
  Clock::duration silence = std::chrono::seconds(30);
  // Between the socket's closing and the browser's exit, for them to count as one event.
  Clock::duration settling = std::chrono::seconds(2);
};

// Follows one browser and its page, from the launch to the attempt's ending. The On… methods may
// be called on any thread.
class PageWatch final : public WebSocketListener {
 public:
  PageWatch(const PageLimits& limits, Clock::duration timeout)
      : limits_(limits), timeout_(timeout) {}

  void OnOpen() override;
  void OnMessage(std::string message) override;
  void OnClose(std::string reason) override;
  void OnBrowserExit(std::string how);

  // The launch is now. Sleeps between events, and returns when `builder` has an ending. Throws if
  // stopped first.
  void Follow(ReportBuilder& builder, const std::stop_token& stop);
  // Whether all that ended it was that the page could no longer be heard.
  [[nodiscard]] bool lost_touch() const { return lost_touch_; }

 private:
  struct Event {
    enum class Kind : std::uint8_t { kOpened, kMessage, kClosed, kExited };
    Kind kind;
    std::string text;
  };

  void Take(const Event& event, ReportBuilder& builder);
  [[nodiscard]] Clock::time_point Deadline() const;
  // The deadline has passed.
  void Conclude(ReportBuilder& builder);

  PageLimits limits_;
  Clock::duration timeout_;
  Clock::time_point launched_at_;
  Mailbox<Event> events_;

  bool opened_ = false;
  bool lost_touch_ = false;
  Clock::time_point last_event_at_;
  std::optional<std::string> close_reason_;
  std::optional<std::string> browser_exit_;
};

}  // namespace paddock::agent
