// Standard error: messages, and progress that is redrawn in place on a terminal.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace paddock {

// One line. Control characters in it are spelled out.
void Say(std::string_view line);

// `fraction` of a short bar.
std::string ProgressBar(double fraction);

// Lines that are kept up to date on a terminal, and wiped when this goes.
class LiveLines {
 public:
  LiveLines();
  LiveLines(const LiveLines&) = delete;
  LiveLines& operator=(const LiveLines&) = delete;
  ~LiveLines() { Wipe(); }

  [[nodiscard]] bool on_terminal() const { return on_terminal_; }
  // For a terminal. Lines past its height are left out.
  void Show(const std::vector<std::string>& lines);
  // For where there is none: prints `line` if `step` has changed.
  void Log(const std::string& step, const std::string& line);
  void Wipe();

 private:
  bool on_terminal_;
  std::size_t shown_ = 0;
  std::string last_step_;
};

}  // namespace paddock
