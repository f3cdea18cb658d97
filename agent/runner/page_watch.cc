#include "agent/runner/page_watch.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace paddock::agent {

constexpr std::chrono::milliseconds kLimitAfterStop{500};

void PageWatch::OnOpen() { events_.Push({.kind = Event::Kind::kOpened}); }

void PageWatch::OnMessage(std::string message) {
  events_.Push({.kind = Event::Kind::kMessage, .text = std::move(message)});
}

void PageWatch::OnClose(std::string reason) {
  events_.Push({.kind = Event::Kind::kClosed, .text = std::move(reason)});
}

void PageWatch::OnBrowserExit(std::string how) {
  events_.Push({.kind = Event::Kind::kExited, .text = std::move(how)});
}

void PageWatch::Follow(ReportBuilder& builder, const std::stop_token& stop) {
  last_event_at_ = launched_at_ = Clock::now();
  // A page that never stops talking can't put off a stop or its timeout beyond this.
  Clock::time_point last_word = launched_at_ + timeout_ + limits_.settling;
  while (!builder.has_ended()) {
    // What is queued comes before a stop or a deadline, as it may be a run, or the page's last
    // word.
    const std::optional<Event> event = events_.Pop(Deadline(), stop);
    if (event) Take(*event, builder);
    if (stop.stop_requested()) last_word = std::min(last_word, Clock::now() + kLimitAfterStop);
    const bool flooded = Clock::now() >= last_word;
    if (event && !flooded) continue;
    ThrowIfStopped(stop);
    Conclude(builder);
  }
}

void PageWatch::Take(const Event& event, ReportBuilder& builder) {
  last_event_at_ = Clock::now();
  switch (event.kind) {
    case Event::Kind::kOpened:
      opened_ = true;
      break;
    case Event::Kind::kMessage:
      builder.AddPageMessage(event.text);
      break;
    case Event::Kind::kClosed:
      close_reason_ = event.text;
      break;
    case Event::Kind::kExited:
      browser_exit_ = event.text;
      break;
  }
}

Clock::time_point PageWatch::Deadline() const {
  if (browser_exit_ && (close_reason_ || !opened_)) return last_event_at_;
  // A dying browser closes its socket before it exits, and its last messages may come after.
  if (browser_exit_ || close_reason_) return last_event_at_ + limits_.settling;
  return std::min(launched_at_ + timeout_,
                  last_event_at_ + (opened_ ? limits_.silence : limits_.opening));
}

void PageWatch::Conclude(ReportBuilder& builder) {
  if (!opened_) {
    builder.End(v1::ENDING_BROWSER_NOT_STARTED,
                browser_exit_
                    ? fmt::format("the browser {} before it opened the page", *browser_exit_)
                    : fmt::format("the browser did not open the page in {:g} s",
                                  Seconds(std::min(timeout_, limits_.opening))));
  } else if (browser_exit_) {
    builder.End(v1::ENDING_BROWSER_EXITED, "the browser " + *browser_exit_);
  } else if (close_reason_) {
    lost_touch_ = *close_reason_ == kPlainClose;
    builder.End(v1::ENDING_PAGE_DIED,
                fmt::format("the page's connection {}, and the browser lived on", *close_reason_));
  } else if (Clock::now() >= launched_at_ + timeout_) {
    builder.End(v1::ENDING_TIMED_OUT,
                fmt::format("the job's timeout of {:g} s passed", Seconds(timeout_)));
  } else {
    lost_touch_ = true;
    builder.End(v1::ENDING_TIMED_OUT,
                fmt::format("the page was silent for {:g} s", Seconds(limits_.silence)));
  }
}

}  // namespace paddock::agent
