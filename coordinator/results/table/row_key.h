// The order of listings. A row's key holds none of its figures, so it stays as the lab goes on.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "paddock/v1/results.pb.h"

namespace paddock {

using RowKey = std::vector<std::string>;

// Text that sorts as the number does.
std::string Sortable(std::uint64_t number);
// The reverse. Zero for any other text.
std::int64_t NumberIn(const std::string& sortable);

RowKey RowKeyOf(const v1::ResultRow& row);
RowKey RowKeyOf(const v1::FailureRow& row);
// Two rows share one where the baseline ran as two subjects that `differences` doesn't tell apart.
RowKey RowKeyOf(const v1::Comparison& row);

template <typename Row>
struct KeyedRow {
  RowKey key;
  Row row;
};

// A row never changes, so it can be sent while its table goes on.
template <typename Row>
using SharedRow = std::shared_ptr<const KeyedRow<Row>>;
template <typename Row>
using SharedRows = std::vector<SharedRow<Row>>;

template <typename Row>
SharedRow<Row> Share(Row row) {
  return std::make_shared<KeyedRow<Row>>(KeyedRow<Row>{RowKeyOf(row), std::move(row)});
}

// Rows of one key stay in their order.
template <typename Row>
void SortByKey(SharedRows<Row>& rows) {
  std::ranges::stable_sort(rows, {}, &KeyedRow<Row>::key);
}

template <typename Row>
std::vector<Row> CopiesOf(const SharedRows<Row>& rows) {
  std::vector<Row> copies;
  copies.reserve(rows.size());
  for (const SharedRow<Row>& shared : rows) copies.push_back(shared->row);
  return copies;
}

}  // namespace paddock
