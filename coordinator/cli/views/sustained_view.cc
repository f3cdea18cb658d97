#include "coordinator/cli/views/sustained_view.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "proto/base/quantities.h"
#include "proto/base/text_table.h"

namespace paddock {
namespace {

// The first step and the ends of four quarters. Listings for programs have every step.
constexpr int kQuarters = 4;

int StepShown(int column, int steps) { return std::max((column * steps / kQuarters) - 1, 0); }

std::string Tenths(double figure) { return fmt::format("{:.1f}", figure); }

std::string Bytes(double figure) { return FormatSize(std::llround(std::max(figure, 0.0))); }

}  // namespace

std::string RenderSustained(std::span<const v1::ResultRow> rows, Format format,
                            const ArmNamer& name) {
  TextTable table(
      {"arm", "sustained", ">start", ">1/4", ">1/2", ">3/4", ">end", ">after", ">last/first"});
  bool any = false;
  for (const v1::ResultRow& row : rows) {
    const int steps = row.sustained_decode_tok_s_size();
    if (steps == 0) continue;
    any = true;
    const auto line = [&](std::string arm, const char* label, const auto& curve, auto spell) {
      std::vector<std::string> cells = {std::move(arm), label};
      for (int column = 0; column <= kQuarters; ++column) {
        cells.push_back(spell(curve.Get(StepShown(column, steps))));
      }
      return cells;
    };
    std::vector<std::string> speed =
        line(name(row), "decode tok/s", row.sustained_decode_tok_s(), Tenths);
    speed.push_back(fmt::format("{:.0f} s", steps * row.sustained_step_s()));
    speed.push_back(row.has_sustained_ratio() ? fmt::format("{:.3f}", row.sustained_ratio()) : "-");
    table.Add(speed);
    const auto add = [&](const char* label, const auto& curve, auto spell) {
      if (curve.empty()) return;
      std::vector<std::string> cells = line("", label, curve, spell);
      cells.resize(speed.size());
      table.Add(std::move(cells));
    };
    add("temperature C", row.sustained_temperature_c(), Tenths);
    add("memory", row.sustained_memory_bytes(), Bytes);
  }
  return any ? table.Render(format) + "\n" : "";
}

}  // namespace paddock
