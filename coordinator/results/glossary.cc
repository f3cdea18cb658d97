#include "coordinator/results/glossary.h"

#include "coordinator/results/causes.h"
#include "coordinator/results/flags.h"
#include "coordinator/results/metrics/metrics.h"

namespace paddock {

v1::Glossary MakeGlossary() {
  v1::Glossary glossary;
  for (const Metric& metric : kMetrics) {
    v1::MetricEntry& entry = *glossary.add_metrics();
    entry.set_name(metric.name);
    entry.set_short_name(metric.short_name);
    entry.set_label(metric.label);
    entry.set_unit(metric.unit);
    entry.set_lower_is_better(metric.better == Better::kLower);
    entry.set_compared(metric.compared == Verdicts::kByDefault);
    entry.set_comparable(metric.compared != Verdicts::kNever);
    if (metric.spread_field != nullptr) entry.set_spread_field(metric.spread_field);
  }
  for (const Flag* flag : kFlags) {
    v1::FlagEntry& entry = *glossary.add_flags();
    entry.set_name(flag->name);
    entry.set_meaning(flag->meaning);
    entry.set_of_setup(flag->of_setup);
    entry.set_voids_ratio(flag->voids_ratio);
  }
  for (const Cause* cause : kCauses) {
    v1::CauseEntry& entry = *glossary.add_causes();
    entry.set_name(cause->name);
    entry.set_category(cause->category);
    entry.set_fault(WireName(cause->usual_fault));
    entry.set_meaning(cause->meaning);
    entry.set_advice(cause->advice);
  }
  return glossary;
}

}  // namespace paddock
