#include "coordinator/cli/views/results_view.h"

#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <optional>
#include <set>

#include "coordinator/campaign/spec/host_arms.h"
#include "coordinator/cli/views/metric_columns.h"
#include "coordinator/cli/views/quality_view.h"
#include "coordinator/cli/views/sustained_view.h"
#include "coordinator/cli/views/table_parts.h"
#include "coordinator/results/run_kinds.h"
#include "coordinator/results/subject.h"
#include "proto/base/joined.h"
#include "proto/base/output.h"
#include "proto/base/quantities.h"
#include "proto/base/text_table.h"

namespace paddock {
namespace {

using Rows = std::span<const v1::ResultRow>;

std::string Percent(bool known, double fraction) {
  return known ? fmt::format("{:.1f}%", 100 * fraction) : "-";
}

std::string Browser(const v1::ResultRow& row) {
  if (row.subject().browser() == kNoBrowser) return "no browser";
  return Joined({row.subject().browser(), row.subject().browser_version()}, " ");
}

std::string Engine(const v1::ResultRow& row) {
  const v1::Subject& subject = row.subject();
  if (subject.engine_version().empty()) return "";
  return Joined({subject.engine(), subject.engine_version(), subject.build_type()}, " ");
}

std::string State(const v1::ResultRow& row) {
  if (row.n() == 0) return "";
  return fmt::format("charging {}, low power {}, thermal {}", fmt::join(row.charging(), "/"),
                     fmt::join(row.low_power(), "/"), fmt::join(row.thermal(), "/"));
}

std::string ModelName(const v1::ResultRow& row) { return row.subject().model(); }

std::string Threads(const v1::ResultRow& row) { return ThreadsOf(row.subject()); }

std::string EngineOptions(const v1::ResultRow& row) { return row.subject().engine_options(); }

std::string BrowserFlags(const v1::ResultRow& row) { return row.subject().browser_flags(); }

std::string Attention(const v1::ResultRow& row) {
  const std::string& state = row.subject().flash_attention();
  return state.empty() ? "" : "flash attention " + state;
}

// What all rows of a part share goes in its title, and what differs gets a column, unless each
// arm's name says it.
struct Facet {
  const char* heading;
  std::string (*describe)(const v1::ResultRow&);
  // Whether empty text means that there is none, and not that it is unknown.
  bool may_be_none = false;
};
constexpr std::array<Facet, 8> kFacets = {{{"file", ModelName},
                                           {"threads", Threads},
                                           {"browser", Browser},
                                           {"browser flags", BrowserFlags, true},
                                           {"engine", Engine},
                                           {"options", EngineOptions, true},
                                           {"attention", Attention},
                                           {"state at start", State}}};

std::string Model(const v1::Subject& subject) {
  const std::string model = Joined(
      {subject.quant(), subject.quant_tag().empty() ? "" : "(tagged " + subject.quant_tag() + ")",
       subject.has_bits_per_weight() ? fmt::format("{:.1f} bpw", subject.bits_per_weight()) : "",
       subject.format(), subject.has_model_bytes() ? FormatSize(subject.model_bytes()) : ""},
      " ");
  return model.empty() ? "-" : model;
}

std::string Rounds(const v1::ResultRow& row) {
  const bool even = row.n() == row.fewest_rounds() * row.devices();
  return fmt::format("{}{}", row.fewest_rounds(), even ? "" : "+");
}

bool HasShares(const v1::ResultRow& row) { return row.has_gpu_share(); }

std::string Shares(const v1::ResultRow& row) {
  if (!HasShares(row)) return "-";
  return fmt::format("{:.0f}/{:.0f}/{:.0f}%", 100 * row.page_share(), 100 * row.round_trip_share(),
                     100 * row.gpu_share());
}

bool HasSpread(const MetricList& columns) {
  return std::ranges::any_of(columns,
                             [](const Metric* one) { return one->spread_field != nullptr; });
}

// Each figure, and then the widest of their spreads.
void AddFigures(const v1::ResultRow& row, const MetricList& columns,
                std::vector<std::string>& cells) {
  std::optional<double> spread;
  for (const Metric* metric : columns) {
    const bool failed = metric == columns.front() && !kHeadline.Of(row) && row.failures() > 0;
    cells.push_back(failed && !metric->Of(row) ? "failed" : FigureCell(*metric, row));
    spread = std::max(spread, metric->SpreadOf(row));
  }
  if (HasSpread(columns)) cells.push_back(Percent(spread.has_value(), spread.value_or(0)));
}

// An arm's rows of one subject all stand alike to the budgets, and the first says how.
bool SaysBudget(const v1::ResultRow& row, const v1::ResultRow* before) {
  return !row.budget().empty() && (before == nullptr || before->arm() != row.arm() ||
                                   KeyOf(before->subject()) != KeyOf(row.subject()));
}

std::string Reasons(const v1::ResultRow& row, const std::string& arm, bool says_budget,
                    Format format) {
  std::vector<std::string> lines(row.reasons().begin(), row.reasons().end());
  if (says_budget && !row.budget_reasons().empty()) {
    lines.push_back(
        fmt::format("budget {}: {}", row.budget(), fmt::join(row.budget_reasons(), "; ")));
  }
  std::string text;
  for (const std::string& line : lines) {
    text += fmt::format("- {}\n", Escaped(fmt::format("{}: {}", arm, line), format));
  }
  return text;
}

std::string Notes(const v1::ResultRow& row, const std::set<std::string>& common_flags) {
  std::vector<std::string> notes;
  if (row.failures() > 0) {
    notes.push_back(
        fmt::format("{} failed: {}", row.failures(), fmt::join(row.error_causes(), " ")));
  }
  if (row.not_run() > 0) notes.push_back(fmt::format("{} not run", row.not_run()));
  if (row.has_precision()) notes.push_back("within " + Percent(true, row.precision()));
  if (row.has_rest_s()) {
    notes.push_back(
        fmt::format("rested {:.1f} s ({})", row.rest_s(), fmt::join(row.rest_reasons(), "/")));
  }
  if (row.has_agreement_rate()) {
    notes.push_back(
        fmt::format("agreement {} ({})", Percent(true, row.agreement_rate()), row.agreement()));
  }
  if (row.devices() > 1) {
    notes.push_back(fmt::format("{} devices {} apart", row.devices(),
                                Percent(row.has_device_spread(), row.device_spread())));
  }
  for (const auto& [label, list] : {std::pair{"on the CPU: ", row.subject().cpu_operations()},
                                    {"needed overrides: ", row.subject().gpu_overrides()}}) {
    if (row.n() > 0 && !list.empty() && list != "none") notes.push_back(label + list);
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
    // No other column names the model.
    if (const std::string& model = row.subject().model();
        !model.empty() && row.arm().starts_with(model + '/')) {
      shared = shared.substr(0, model.size());
    }
  }
  const std::size_t slash = shared.rfind('/');
  return longest > kLongName && slash != std::string_view::npos ? slash : 0;
}

// Those that need a column. What all rows share is added to `title`.
std::vector<Facet> VaryingFacets(Rows rows, std::vector<std::string>& title) {
  std::vector<Facet> varying;
  for (const Facet& facet : kFacets) {
    std::set<std::string> values;
    for (const v1::ResultRow& row : rows) values.insert(facet.describe(row));
    if (!facet.may_be_none || values.size() == 1) values.erase("");
    if (values.size() == 1) title.push_back(*values.begin());
    const bool in_names = std::ranges::all_of(rows, [&](const v1::ResultRow& row) {
      const std::vector<std::string> parts = absl::StrSplit(facet.describe(row), ',');
      return std::ranges::all_of(parts,
                                 [&](auto& part) { return absl::StrContains(row.arm(), part); });
    });
    if (values.size() > 1 && !in_names) varying.push_back(facet);
  }
  return varying;
}

std::string RenderPart(Rows rows, const std::set<std::string>& common_flags,
                       const MetricList& columns, Format format) {
  std::vector<std::string> title = {rows.front().device_class(), rows.front().workload()};
  std::vector<std::string> headings = {"arm", "model", "backend", "regime"};
  for (const Metric* metric : columns) headings.push_back(HeadingOf(*metric));
  if (HasSpread(columns)) headings.emplace_back(">spread");
  headings.emplace_back(">rounds");
  const bool has_shares = std::ranges::any_of(rows, HasShares);
  if (has_shares) headings.emplace_back(">page/trips/GPU");
  const bool has_budgets = !rows.front().budget().empty();
  if (has_budgets) headings.emplace_back("budget");
  const std::vector<Facet> varying = VaryingFacets(rows, title);
  for (const Facet& facet : varying) headings.emplace_back(facet.heading);
  headings.emplace_back("notes");

  TextTable table(headings);
  std::string reasons;
  const std::size_t shared = SharedStart(rows);
  const auto name = [&](const v1::ResultRow& row) {
    return shared > 0 ? "..." + row.arm().substr(shared) : row.arm();
  };
  const v1::ResultRow* before = nullptr;
  for (const v1::ResultRow& row : rows) {
    const bool says_budget = SaysBudget(row, std::exchange(before, &row));
    const std::string arm = name(row);
    std::vector<std::string> cells = {arm, Model(row.subject()), row.subject().backend(),
                                      row.regime()};
    AddFigures(row, columns, cells);
    cells.push_back(Rounds(row));
    if (has_shares) cells.push_back(Shares(row));
    if (has_budgets) cells.push_back(says_budget ? row.budget() : "");
    for (const Facet& facet : varying) cells.push_back(facet.describe(row));
    cells.push_back(Notes(row, common_flags));
    table.Add(std::move(cells));
    reasons += Reasons(row, arm, says_budget, format);
  }
  return fmt::format("{}{}\n{}{}{}{}", Title(title, format), table.Render(format), reasons,
                     reasons.empty() ? "" : "\n", RenderQuality(rows, format, name),
                     RenderSustained(rows, format, name));
}

std::string RenderIntegration(Rows rows, Format format) {
  std::set<std::string> lines;
  for (const v1::ResultRow& row : rows) {
    const v1::Subject& subject = row.subject();
    if (subject.sdk().empty()) continue;
    const std::string glue =
        subject.has_glue_lines() ? fmt::format(", {} lines of glue", subject.glue_lines()) : "";
    lines.insert(fmt::format("Engine {}: {}{}. Streaming: {}. Cancellation: {}. Caveats: {}.",
                             subject.engine(), subject.sdk(), glue, subject.streaming(),
                             subject.cancellation(),
                             subject.caveats().empty() ? "none" : subject.caveats()));
  }
  std::string text;
  for (const std::string& line : lines) text += "\n" + Escaped(line, format) + "\n";
  return text;
}

}  // namespace

std::string RenderResults(const std::vector<v1::ResultRow>& rows, Format format,
                          const MetricList& columns) {
  const FlagLegend legend(rows, [](const v1::ResultRow& row) { return row.n() > 0; });
  std::string text;
  ForEachPart(rows, [&](Rows part) {
    text += RenderPart(part, legend.common(), columns.empty() ? UsualMetrics() : columns, format);
  });
  const auto is_first_run = [](const v1::ResultRow& row) { return RegimeOf(row) != Regime::kWarm; };
  if (std::ranges::any_of(rows, is_first_run) &&
      std::ranges::any_of(rows, [](const auto& row) { return kHeadline.Of(row).has_value(); })) {
    const bool unknown = std::ranges::count(rows, Regime::kUnknown, RegimeOf<v1::ResultRow>) > 0;
    text += fmt::format(
        "Figures are medians of rounds. Warm is the engine's speed; the others {} first runs.\n",
        unknown ? "may be" : "are");
  }
  if (std::ranges::any_of(rows, HasShares)) {
    text +=
        "page/trips/GPU: how much of a token is spent in the page, in round trips and on the "
        "GPU.\n";
  }
  return FitProse(text + legend.Render(format) + RenderIntegration(rows, format), format);
}

void PrintResultRows(const std::vector<v1::ResultRow>& rows, Format format,
                     const MetricList& columns) {
  if (IsForPeople(format)) {
    Print(RenderResults(rows, format, columns));
    return;
  }
  Listing listing(format, *v1::ResultRow::descriptor());
  if (!columns.empty()) {
    std::vector<std::string> fields = {"device_class", "arm", "workload", "regime"};
    for (const Metric* metric : columns) fields.emplace_back(metric->name);
    fields.insert(fields.end(), {"n", "failures", "flags"});
    listing.KeepOnly(std::move(fields));
  }
  for (const v1::ResultRow& row : rows) listing.Add(row);
  listing.Finish();
}

}  // namespace paddock
