#include "coordinator/cli/views/quality_view.h"

#include <fmt/core.h>

#include <set>
#include <vector>

#include "proto/base/text_table.h"

namespace paddock {
namespace {

std::string WithInterval(const std::string& figure, bool known, const std::string& low,
                         const std::string& high) {
  return known ? fmt::format("{} ({} to {})", figure, low, high) : figure;
}

std::string DivergenceCell(const v1::ResultRow& row) {
  const auto nats = [](double figure) { return fmt::format("{:.5f}", figure); };
  return WithInterval(nats(row.kl_divergence()), row.has_kl_high(), nats(row.kl_low()),
                      nats(row.kl_high()));
}

std::string TopCell(const v1::ResultRow& row) {
  if (!row.has_top1_agreement()) return "-";
  const auto percent = [](double share) { return fmt::format("{:.1f}", 100 * share); };
  return WithInterval(percent(row.top1_agreement()) + "%", row.has_top1_high(),
                      percent(row.top1_low()), percent(row.top1_high()));
}

}  // namespace

std::string RenderQuality(std::span<const v1::ResultRow> rows, Format format,
                          const ArmNamer& name) {
  constexpr std::size_t kHashDigits = 8;
  TextTable table({"arm", "KL divergence, nats (95%)", "top-1 agreement (95%)", "reference"});
  // Every regime of an arm has the same.
  std::set<std::vector<std::string>> shown;
  for (const v1::ResultRow& row : rows) {
    if (!row.has_kl_divergence()) continue;
    const std::vector<std::string> cells = {
        name(row), DivergenceCell(row), TopCell(row),
        row.reference_quant() + " " + row.reference_sha256().substr(0, kHashDigits)};
    if (shown.insert(cells).second) table.Add(cells);
  }
  return shown.empty() ? "" : table.Render(format) + "\n";
}

}  // namespace paddock
