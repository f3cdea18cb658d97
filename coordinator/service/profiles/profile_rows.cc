#include "coordinator/service/profiles/profile_rows.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>
#include <string_view>
#include <tuple>
#include <utility>

namespace paddock {
namespace {

constexpr std::array<std::string_view, 4> kKindsInOrder = {"part", "kernel", "call", "wait"};

using RowGroupKey = std::pair<std::string, std::string>;

RowGroupKey GroupOfRow(const v1::ProfileRow& row) { return {row.phase(), row.kind()}; }

std::set<RowGroupKey> GroupsIn(const v1::Profile& profile) {
  std::set<RowGroupKey> groups;
  for (const v1::ProfileRow& row : profile.rows()) groups.insert(GroupOfRow(row));
  return groups;
}

// Where an arm has no row of a phase and kind, those could not be timed, which is not zero.
std::vector<v1::ProfileRow> SideBySide(const NamedProfile& baseline, const NamedProfile& arm) {
  std::map<std::pair<RowGroupKey, std::string>, v1::ProfileRow> by_key;
  const std::set<RowGroupKey> of_baseline = GroupsIn(baseline.profile);
  const std::set<RowGroupKey> of_arm = GroupsIn(arm.profile);
  const auto row_like = [&](const v1::ProfileRow& own) -> v1::ProfileRow& {
    const auto [entry, added] = by_key.try_emplace({GroupOfRow(own), own.name()}, own);
    v1::ProfileRow& row = entry->second;
    if (!added) return row;
    row.set_baseline(baseline.arm);
    row.clear_ms();
    row.clear_count();
    if (of_arm.contains(GroupOfRow(own))) row.set_ms(0);
    if (of_baseline.contains(GroupOfRow(own))) row.set_baseline_ms(0);
    if (own.has_count() && row.has_ms()) row.set_count(0);
    if (own.has_count() && row.has_baseline_ms()) row.set_baseline_count(0);
    return row;
  };
  for (const v1::ProfileRow& own : baseline.profile.rows()) {
    row_like(own).set_baseline_ms(own.ms());
    if (own.has_count()) row_like(own).set_baseline_count(own.count());
  }
  for (const v1::ProfileRow& own : arm.profile.rows()) row_like(own).MergeFrom(own);
  std::vector<v1::ProfileRow> rows;
  for (auto& [key, row] : by_key) {
    if (row.has_ms() && row.has_baseline_ms()) row.set_change_ms(row.ms() - row.baseline_ms());
    rows.push_back(std::move(row));
  }
  return rows;
}

double WeightOfRow(const v1::ProfileRow& row) {
  return row.has_change_ms() ? std::abs(row.change_ms()) : row.ms() + row.baseline_ms();
}

}  // namespace

std::vector<v1::ProfileRow> ProfileRows(const std::vector<NamedProfile>& arms) {
  const NamedProfile& arm = arms.back();
  std::vector<v1::ProfileRow> rows(arm.profile.rows().begin(), arm.profile.rows().end());
  if (arms.size() > 1) rows = SideBySide(arms.front(), arm);
  for (v1::ProfileRow& row : rows) row.set_arm(arm.arm);
  std::ranges::stable_sort(rows, {}, [](const v1::ProfileRow& row) {
    return std::tuple(row.phase() != "prefill", std::ranges::find(kKindsInOrder, row.kind()),
                      -WeightOfRow(row));
  });
  return rows;
}

}  // namespace paddock
