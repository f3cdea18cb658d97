#include "coordinator/cli/views/terminal.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "proto/base/text.h"
#include "proto/base/text_table.h"

namespace paddock {
namespace {

// A closed or full standard error is no reason to stop a campaign.
void Write(const std::string& text) { static_cast<void>(std::fputs(text.c_str(), stderr)); }

bool RedrawsLines() {
  const char* kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && kind != nullptr && std::string_view(kind) != "dumb";
}

}  // namespace

void Say(std::string_view line) { Write(Printable(line) + "\n"); }

std::string ProgressBar(double fraction) {
  constexpr int kWidth = 20;
  const auto filled = static_cast<std::size_t>(std::clamp(fraction, 0.0, 1.0) * kWidth);
  return fmt::format("[{:-<{}}]", std::string(filled, '#'), kWidth);
}

LiveLines::LiveLines() : on_terminal_(RedrawsLines()) {}

void LiveLines::Show(const std::vector<std::string>& lines) {
  Wipe();
  // A line that the terminal wrapped, or that scrolled away, could not be wiped.
  winsize size = {};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
  const std::size_t columns = size.ws_col > 2 ? size.ws_col - 1 : 79;
  const std::size_t rows = size.ws_row > 1 ? size.ws_row - 1 : 23;
  for (const std::string& line : lines) {
    for (std::string rest = Printable(line); !rest.empty() && shown_ < rows; ++shown_) {
      std::string row = rest;
      while (DisplayWidth(row) > columns) row = ValidUtf8(row.substr(0, row.size() - 1));
      if (const std::size_t space = row.rfind(' '); row != rest && space != std::string::npos) {
        row.resize(space + 1);
      }
      Write(row + "\n");
      rest.erase(0, row.size());
    }
  }
}

void LiveLines::Log(const std::string& step, const std::string& line) {
  if (std::exchange(last_step_, step) != step) Say(line);
}

void LiveLines::Wipe() {
  if (shown_ > 0) Write(fmt::format("\r\x1b[{}A\x1b[J", std::exchange(shown_, 0)));
}

}  // namespace paddock
