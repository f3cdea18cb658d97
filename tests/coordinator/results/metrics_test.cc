#include "coordinator/results/metrics/metrics.h"

#include <gtest/gtest.h>

#include <set>
#include <string>

namespace paddock {
namespace {

TEST(MetricsTest, EachIsAnOptionalFieldOfRunsAndOfRows) {
  for (const Metric& metric : kMetrics) {
    for (const auto* message : {v1::RunRecord::descriptor(), v1::ResultRow::descriptor()}) {
      const auto* field = message->FindFieldByName(metric.name);
      EXPECT_TRUE(field != nullptr && field->has_presence())
          << message->name() << " needs `optional double " << metric.name << '`';
    }
  }
}

TEST(MetricsTest, EachKeepsAFigureAndASpreadOfItsOwn) {
  v1::ResultRow row;
  for (const Metric& metric : kMetrics) {
    EXPECT_FALSE(metric.Of(row)) << metric.name;
    EXPECT_FALSE(metric.SpreadOf(row)) << metric.name;
    metric.Set(5e9, row);
    metric.SetSpread(0.25, row);
    EXPECT_EQ(metric.Of(row), 5e9) << metric.name;
    EXPECT_EQ(metric.SpreadOf(row) == 0.25, metric.spread_field != nullptr) << metric.name;
  }
}

TEST(MetricsTest, NoTwoHaveOneShortName) {
  std::set<std::string> names;
  for (const Metric& metric : kMetrics) {
    EXPECT_TRUE(names.insert(metric.short_name).second) << metric.short_name;
  }
}

}  // namespace
}  // namespace paddock
