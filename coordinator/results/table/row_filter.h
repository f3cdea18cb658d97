// Which rows a RowFilter picks.
#pragma once

#include <set>
#include <string>

#include "paddock/v1/filter.pb.h"
#include "paddock/v1/results.pb.h"
#include "proto/base/spelling.h"

namespace paddock {

// One list of a filter. An empty one lets everything through.
class AnyOf {
 public:
  using List = google::protobuf::RepeatedPtrField<std::string>;

  AnyOf() = default;
  explicit AnyOf(const List& values) : values_(values.begin(), values.end()) {}
  // Throws kInvalidArgument for a value that is none of `choices`, and so could never match.
  AnyOf(const List& values, const char* field, const Words& choices);

  [[nodiscard]] bool empty() const { return values_.empty(); }
  [[nodiscard]] bool Allows(const std::string& value) const {
    return values_.empty() || values_.contains(value);
  }
  [[nodiscard]] bool AllowsOneOf(const List& values) const;

 private:
  std::set<std::string> values_;
};

class RowPicker {
 public:
  // Picks every row.
  RowPicker() = default;
  // Throws kInvalidArgument for a list that `kind` of row has no field for.
  RowPicker(const v1::RowFilter& filter, const google::protobuf::Descriptor& kind);

  [[nodiscard]] bool Picks(const v1::RunRecord& record) const;
  [[nodiscard]] bool Picks(const v1::ResultRow& row) const;
  [[nodiscard]] bool Picks(const v1::FailureRow& row) const;
  [[nodiscard]] bool Picks(const v1::Comparison& row) const;

  [[nodiscard]] const AnyOf& device_classes() const { return device_classes_; }
  [[nodiscard]] const AnyOf& devices() const { return devices_; }

 private:
  template <typename Row>
  [[nodiscard]] bool PicksPlace(const Row& row) const;
  template <typename Row>
  [[nodiscard]] bool PicksFigure(const Row& row) const;

  AnyOf device_classes_;
  AnyOf arms_;
  AnyOf workloads_;
  AnyOf regimes_;
  AnyOf devices_;
  AnyOf statuses_;
  AnyOf models_;
  AnyOf quants_;
  AnyOf browsers_;
  AnyOf backends_;
  AnyOf engines_;
  AnyOf error_causes_;
};

}  // namespace paddock
