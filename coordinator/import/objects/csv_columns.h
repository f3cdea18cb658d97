// What the cells of our CSV and of llama-bench's mean, also after a spreadsheet has saved them.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "coordinator/campaign/spec/settings.h"

namespace paddock {

// Whether the cells name fields of a run record or of llama-bench.
bool IsCsvHeader(const std::vector<std::string>& cells);

// The columns under one header. All that can fail throws kInvalidArgument.
class CsvColumns {
 public:
  CsvColumns(const std::vector<std::string>& header, const Place& place);

  // Values stay text, and empty cells are left out.
  nlohmann::json ObjectOf(std::vector<std::string> row, const Place& place);
  // After the last row, since only all of them may show what "1,234" is.
  void RequireClearNumbers() const;

 private:
  struct Column {
    std::string name;
    bool is_number = false;
  };
  struct Number {
    std::string text;
    Place place;
  };

  void ReadDecimalMark(const Column& column, std::string& cell, const Place& place);

  std::vector<Column> columns_;
  bool of_llama_bench_;
  // The first with each mark.
  std::optional<Number> with_point_;
  std::optional<Number> with_comma_;
  bool comma_is_decimal_ = false;
};

}  // namespace paddock
