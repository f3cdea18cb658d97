#include "coordinator/cli/views/profile_view.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "coordinator/cli/views/table_parts.h"
#include "proto/base/quantities.h"
#include "proto/base/text_table.h"

namespace paddock {
namespace {

struct ProfileKind {
  const char* name;
  // What its rows count, if anything.
  const char* counted;
  std::size_t rows_shown;
};

constexpr std::array<ProfileKind, 4> kProfileKinds = {{{"part", nullptr, 3},
                                                       {"kernel", "dispatches", 15},
                                                       {"call", "calls", 6},
                                                       {"wait", "waits", 4}}};

using ProfileRowSpan = std::span<const v1::ProfileRow>;

v1::ProfileRow SumOfRows(ProfileRowSpan rows, const std::string& name) {
  v1::ProfileRow sum;
  sum.set_name(name);
  for (const v1::ProfileRow& row : rows) {
    if (row.has_count()) sum.set_count(sum.count() + row.count());
    if (row.has_ms()) sum.set_ms(sum.ms() + row.ms());
    if (row.has_baseline_count())
      sum.set_baseline_count(sum.baseline_count() + row.baseline_count());
    if (row.has_baseline_ms()) sum.set_baseline_ms(sum.baseline_ms() + row.baseline_ms());
    if (row.has_change_ms()) sum.set_change_ms(sum.change_ms() + row.change_ms());
  }
  return sum;
}

std::string MsCell(bool known, double ms) { return known ? fmt::format("{:.3f}", ms) : "-"; }

std::string CountCell(bool known, double count) {
  return known ? fmt::format("{:.{}f}", count, count == std::round(count) ? 0 : 1) : "-";
}

std::vector<std::string> CellsAlone(const v1::ProfileRow& row, const v1::ProfileRow& all) {
  std::vector<std::string> cells = {
      row.name(), MsCell(row.has_ms(), row.ms()),
      all.ms() > 0 ? fmt::format("{:.1f}%", 100 * row.ms() / all.ms()) : "-"};
  if (!all.has_count()) return cells;
  cells.push_back(CountCell(row.has_count(), row.count()));
  cells.push_back(row.count() > 0 ? fmt::format("{:.1f}", 1e3 * row.ms() / row.count()) : "-");
  return cells;
}

std::vector<std::string> CellsOfPair(const v1::ProfileRow& row, const v1::ProfileRow& all) {
  std::vector<std::string> cells = {
      row.name(), MsCell(row.has_baseline_ms(), row.baseline_ms()), MsCell(row.has_ms(), row.ms()),
      row.has_change_ms() ? fmt::format("{:+.3f}", row.change_ms()) : "-",
      row.has_ms() && row.baseline_ms() > 0 ? fmt::format("{:.2f}", row.ms() / row.baseline_ms())
                                            : "-"};
  if (!all.has_count() && !all.has_baseline_count()) return cells;
  const std::string before = CountCell(row.has_baseline_count(), row.baseline_count());
  const std::string after = CountCell(row.has_count(), row.count());
  cells.push_back(before == after ? after : fmt::format("{} to {}", before, after));
  return cells;
}

std::string RenderKind(const ProfileKind& kind, ProfileRowSpan rows, bool paired, Format format,
                       bool all) {
  std::vector<std::string> headings = {kind.name, ">ms", ">share"};
  if (paired) headings = {kind.name, ">A ms", ">B ms", ">B - A", ">B/A"};
  if (kind.counted != nullptr) headings.push_back(fmt::format(">{}", kind.counted));
  if (kind.counted != nullptr && !paired) headings.emplace_back(">us each");
  TextTable table(headings);
  const v1::ProfileRow sum = SumOfRows(rows, "all");
  const auto add = [&](const v1::ProfileRow& row) {
    table.Add(paired ? CellsOfPair(row, sum) : CellsAlone(row, sum));
  };
  const std::size_t shown =
      all || rows.size() <= kind.rows_shown + 1 ? rows.size() : kind.rows_shown;
  std::ranges::for_each(rows.first(shown), add);
  if (shown < rows.size()) {
    add(SumOfRows(rows.subspan(shown), fmt::format("{} more", rows.size() - shown)));
  }
  if (rows.size() > 1) add(sum);
  return table.Render(format) + "\n";
}

std::string RenderProfiledArms(const v1::ProfileResult& result, Format format) {
  std::string text;
  char letter = 'A';
  for (const v1::ProfiledArm& arm : result.arms()) {
    const std::string label = result.arms_size() > 1 ? fmt::format("{}: ", letter++) : "";
    text += "- " + Paragraph(fmt::format("{}{} ({} in {}), with a prompt of {}", label, arm.arm(),
                                         arm.engine(), arm.browser(),
                                         FormatCount(arm.prompt_tokens(), "token")),
                             format);
  }
  return text + "\n";
}

}  // namespace

std::string RenderProfile(const v1::ProfileResult& result, const std::vector<v1::ProfileRow>& rows,
                          Format format, bool all) {
  std::string text =
      FitProse(Title({result.device(), result.device_class(), result.workload()}, format), format) +
      RenderProfiledArms(result, format);
  for (const auto& [phase, title] :
       {std::pair{"prefill", "Prefill, for the prompt"}, {"decode", "Decode, for each token"}}) {
    std::string tables;
    for (const ProfileKind& kind : kProfileKinds) {
      std::vector<v1::ProfileRow> own;
      for (const v1::ProfileRow& row : rows) {
        if (row.phase() == phase && row.kind() == kind.name) own.push_back(row);
      }
      if (!own.empty()) tables += RenderKind(kind, own, result.arms_size() > 1, format, all);
    }
    if (!tables.empty()) text += Title({title}, format) + tables;
  }
  text += Paragraph(
      "The parts are of a run like a timed one. Kernels are timed one by one in another, which "
      "adds a little to each. One job has no interval, so a small change may be noise.",
      format);
  for (const std::string& note : NotesOf(result)) text += Paragraph(note, format);
  return text;
}

std::vector<std::string> NotesOf(const v1::ProfileResult& result) {
  std::vector<std::string> notes;
  for (const v1::ProfiledArm& arm : result.arms()) {
    for (const std::string& note : arm.notes()) {
      notes.push_back(result.arms_size() > 1 ? fmt::format("{}: {}", arm.arm(), note) : note);
    }
  }
  return notes;
}

}  // namespace paddock
