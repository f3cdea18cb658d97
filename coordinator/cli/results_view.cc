#include "coordinator/cli/results_view.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <span>
#include <utility>

#include "coordinator/analysis/flags.h"
#include "coordinator/campaign/quantities.h"

namespace paddock {
namespace {

using Rows = std::span<const v1::ResultRow>;
using Describe = std::string (*)(const v1::Subject&);

std::string Percent(bool known, double fraction) {
  return known ? fmt::format("{:.1f}%", 100 * fraction) : "-";
}

std::string Joined(std::vector<std::string> words, std::string_view separator) {
  std::erase(words, "");
  return fmt::format("{}", fmt::join(words, separator));
}

std::string Browser(const v1::Subject& subject) {
  return Joined({subject.browser(), subject.browser_version()}, " ");
}

std::string Engine(const v1::Subject& subject) {
  if (subject.engine_version().empty()) return "";
  return Joined({subject.engine(), subject.engine_version(), subject.build_type()}, " ");
}

std::string Model(const v1::Subject& subject) {
  if (!subject.has_model_bytes()) return "-";
  return Joined({subject.quant(), subject.format(), FormatSize(subject.model_bytes())}, " ");
}

// The flags that every row with a figure has, which are said once for the whole table.
std::set<std::string> CommonFlags(Rows rows) {
  std::set<std::string> common;
  bool first = true;
  for (const v1::ResultRow& row : rows) {
    if (row.n() == 0) continue;
    if (std::exchange(first, false)) common.insert(row.flags().begin(), row.flags().end());
    std::erase_if(common, [&](const std::string& flag) {
      return std::ranges::count(row.flags(), flag) == 0;
    });
  }
  return common;
}

std::string Notes(const v1::ResultRow& row, const std::set<std::string>& common_flags) {
  std::vector<std::string> notes;
  if (row.failures() > 0) {
    notes.push_back(
        fmt::format("{} failed: {}", row.failures(), fmt::join(row.error_causes(), " ")));
  }
  if (row.not_run() > 0) notes.push_back(fmt::format("{} not run", row.not_run()));
  if (row.devices() > 1) {
    notes.push_back(fmt::format("{} devices {} apart", row.devices(),
                                Percent(row.has_device_spread(), row.device_spread())));
  }
  for (const std::string& flag : row.flags()) {
    if (!common_flags.contains(flag)) notes.push_back(flag);
  }
  return Joined(notes, ", ");
}

// Arms that are named after long model references mostly start alike, and that part is left out.
std::size_t SharedStart(Rows rows) {
  constexpr std::size_t kLongName = 40;
  std::string_view shared = rows.front().arm();
  std::size_t longest = 0;
  for (const v1::ResultRow& row : rows) {
    shared = shared.substr(0, std::ranges::mismatch(shared, row.arm()).in1 - shared.begin());
    longest = std::max(longest, row.arm().size());
  }
  const std::size_t slash = shared.rfind('/');
  return longest > kLongName && slash != std::string_view::npos ? slash : 0;
}

std::string RenderPart(Rows rows, const std::set<std::string>& common_flags, Format format) {
  std::vector<std::string> title = {rows.front().device_class(), rows.front().workload()};
  std::vector<std::string> headings = {"arm",           "model",          "backend", "regime",
                                       ">decode tok/s", ">prefill tok/s", ">spread", ">rounds"};
  // What all rows share goes in the title, and what differs gets a column.
  std::vector<Describe> varying;
  for (const auto& [heading, describe] :
       {std::pair<const char*, Describe>{"browser", Browser}, {"engine", Engine}}) {
    std::set<std::string> values;
    for (const v1::ResultRow& row : rows) values.insert(describe(row.subject()));
    values.erase("");
    if (values.size() == 1) title.push_back(*values.begin());
    if (values.size() > 1) {
      headings.emplace_back(heading);
      varying.push_back(describe);
    }
  }
  headings.emplace_back("notes");

  TextTable table(headings);
  std::string reasons;
  const std::size_t shared = SharedStart(rows);
  for (const v1::ResultRow& row : rows) {
    const std::string arm = shared > 0 ? "..." + row.arm().substr(shared) : row.arm();
    std::vector<std::string> cells = {
        arm,
        Model(row.subject()),
        row.subject().backend(),
        row.regime(),
        row.has_decode_tok_s() ? FormatRate(row.decode_tok_s())
                               : (row.failures() > 0 ? "failed" : "-"),
        row.has_prefill_tok_s() ? FormatRate(row.prefill_tok_s()) : "-",
        Percent(row.has_spread(), row.spread()),
        std::to_string(row.n())};
    for (const Describe describe : varying) cells.push_back(describe(row.subject()));
    cells.push_back(Notes(row, common_flags));
    table.Add(std::move(cells));
    for (const std::string& reason : row.reasons()) {
      reasons += fmt::format("- {}\n", Escaped(fmt::format("{}: {}", arm, reason), format));
    }
  }
  return fmt::format("{}{}\n\n{}\n{}{}", format == Format::kMarkdown ? "### " : "",
                     Escaped(Joined(title, " | "), format), table.Render(format), reasons,
                     reasons.empty() ? "" : "\n");
}

std::string RenderLegend(Rows rows, const std::set<std::string>& common_flags, Format format) {
  std::set<std::string> flags;
  for (const v1::ResultRow& row : rows) flags.insert(row.flags().begin(), row.flags().end());
  std::string legend;
  if (std::ranges::any_of(rows, &v1::ResultRow::has_decode_tok_s)) {
    legend =
        "Figures are medians of rounds. Warm is the engine's speed; the others are first runs.\n";
  }
  for (const std::string& flag : flags) {
    const std::string line = fmt::format(
        "{}{}: {}", flag, common_flags.contains(flag) ? " (every figure)" : "", MeaningOf(flag));
    legend += fmt::format("- {}\n", Escaped(line, format));
  }
  return legend;
}

}  // namespace

std::string FormatRate(double tokens_per_second) {
  return fmt::format("{:.{}f}", tokens_per_second, tokens_per_second < 10 ? 2 : 1);
}

std::string RenderResults(const std::vector<v1::ResultRow>& rows, Format format) {
  const std::set<std::string> common_flags = CommonFlags(rows);
  std::string text;
  for (auto start = rows.begin(); start != rows.end();) {
    const auto end = std::find_if(start, rows.end(), [&](const v1::ResultRow& row) {
      return row.device_class() != start->device_class() || row.workload() != start->workload();
    });
    text += RenderPart({start, end}, common_flags, format);
    start = end;
  }
  return text + RenderLegend(rows, common_flags, format);
}

}  // namespace paddock
