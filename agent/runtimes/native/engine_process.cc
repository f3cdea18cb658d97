#include "agent/runtimes/native/engine_process.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>
#include <google/protobuf/util/json_util.h>

#include <optional>
#include <string>
#include <utility>
#include <variant>

#include "proto/base/process.h"
#include "proto/base/text.h"
#include "proto/client/channel.h"

namespace paddock::agent {
namespace {

constexpr std::chrono::seconds kQuitLimit{10};

// Some of its standard output or, last of all, its end.
using News = std::variant<std::string, ProcessExit>;

// Turns standard output into a report, a line at a time.
class EventReader {
 public:
  explicit EventReader(ReportBuilder& builder) : builder_(builder) {}

  [[nodiscard]] bool heard_an_event() const { return heard_an_event_; }

  void Add(std::string_view bytes) {
    for (const char byte : bytes) {
      if (builder_.has_ended()) return;
      if (byte != '\n' && line_.size() < kMaxMessageBytes) {
        line_ += byte;
      } else if (!line_.empty()) {
        Take(std::exchange(line_, {}));
      }
    }
  }

 private:
  void Take(const std::string& line) {
    v1::PageEvent event;
    if (google::protobuf::util::JsonStringToMessage(line, &event).ok()) {
      heard_an_event_ = true;
    } else {
      // A driver may print there too.
      event.mutable_console()->set_text(ValidUtf8(line));
    }
    builder_.AddPageMessage(event.SerializeAsString());
  }

  ReportBuilder& builder_;
  std::string line_;
  bool heard_an_event_ = false;
};

// Returns how the program ended, if that is what ended the attempt.
std::optional<ProcessExit> Follow(Mailbox<News>& news, Clock::duration timeout,
                                  ReportBuilder& builder, const std::stop_token& stop) {
  const Clock::time_point deadline = Clock::now() + timeout;
  EventReader reader(builder);
  while (!builder.has_ended()) {
    const std::optional<News> next = news.Pop(deadline, stop);
    if (next && std::holds_alternative<std::string>(*next)) {
      reader.Add(std::get<std::string>(*next));
      if (builder.has_ended()) break;
    }
    ThrowIfStopped(stop);
    if (next && std::holds_alternative<ProcessExit>(*next)) {
      const ProcessExit exit = std::get<ProcessExit>(*next);
      builder.End(
          reader.heard_an_event() ? v1::ENDING_BROWSER_EXITED : v1::ENDING_BROWSER_NOT_STARTED,
          fmt::format("the engine {}{}", exit.Describe(),
                      reader.heard_an_event() ? "" : " as it started"));
      return exit;
    }
    if (Clock::now() >= deadline) {
      builder.End(v1::ENDING_TIMED_OUT,
                  fmt::format("the job's timeout of {:g} s passed", Seconds(timeout)));
    }
  }
  return std::nullopt;
}

}  // namespace

bool RunEngineProcess(const std::filesystem::path& supervisor, Command command,
                      Clock::duration timeout, ReportBuilder& builder,
                      const std::stop_token& stop) {
  v1::BrowserRecord& record = *builder.report().mutable_browser();
  record.add_arguments(ValidUtf8(command.program.string()));
  for (const std::string& argument : command.arguments) record.add_arguments(ValidUtf8(argument));

  Mailbox<News> news;
  command.on_stdout = [&](std::string bytes) { news.Push(std::move(bytes)); };
  ProcessTree processes(supervisor, command, [&](ProcessExit exit) { news.Push(exit); });
  const absl::Cleanup end_it = [&] {
    processes.Kill();
    record.set_log(processes.output());
  };

  if (const std::optional<ProcessExit> exit = Follow(news, timeout, builder, stop)) {
    if (exit->by_signal) {
      record.set_exit_signal(exit->number);
    } else {
      record.set_exit_code(exit->number);
    }
  }
  return builder.report().ending() == v1::ENDING_FINISHED &&
         processes.WaitUntilGone(kQuitLimit, stop);
}

}  // namespace paddock::agent
