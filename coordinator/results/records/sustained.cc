#include "coordinator/results/records/sustained.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "coordinator/results/statistics.h"

namespace paddock {
namespace {

using Samples = google::protobuf::RepeatedPtrField<v1::LoadSample>;
using Curve = google::protobuf::RepeatedField<double>;

constexpr int kCurveSteps = 20;
constexpr double kMinuteMs = 60e3;

bool MakeSense(const Samples& samples) {
  double last_ms = 0;
  for (const v1::LoadSample& sample : samples) {
    if (!std::isfinite(sample.elapsed_ms() + sample.decode_ms() + sample.temperature_c()) ||
        sample.elapsed_ms() <= last_ms || sample.decode_ms() <= 0 || sample.tokens() == 0) {
      return false;
    }
    last_ms = sample.elapsed_ms();
  }
  return samples.size() > 1;
}

// Each sample counts by the share of it that lies between the two times.
double RateBetween(const Samples& samples, double from_ms, double to_ms) {
  double tokens = 0;
  double decode_ms = 0;
  double start_ms = 0;
  for (const v1::LoadSample& sample : samples) {
    const double overlap = std::min(sample.elapsed_ms(), to_ms) - std::max(start_ms, from_ms);
    const double share = std::max(overlap, 0.0) / (sample.elapsed_ms() - start_ms);
    tokens += share * sample.tokens();
    decode_ms += share * sample.decode_ms();
    start_ms = sample.elapsed_ms();
  }
  return 1e3 * tokens / decode_ms;
}

// A sample that counted in both would pull the ratio towards 1, so they meet where one ends.
double LastOverFirst(const Samples& samples) {
  const double end_ms = samples.rbegin()->elapsed_ms();
  const double middle_ms =
      std::ranges::min_element(samples.begin(), samples.end() - 1, {}, [&](const auto& sample) {
        return std::abs(sample.elapsed_ms() - (end_ms / 2));
      })->elapsed_ms();
  return RateBetween(samples, std::max(end_ms - kMinuteMs, middle_ms), end_ms) /
         RateBetween(samples, 0, std::min(kMinuteMs, middle_ms));
}

// Adds the reading that is nearest to each step's end, if any sample has one.
template <typename Read>
void AddReadings(const Samples& samples, double step_ms, Read read, Curve& curve) {
  std::vector<const v1::LoadSample*> known;
  for (const v1::LoadSample& sample : samples) {
    if (read(sample)) known.push_back(&sample);
  }
  for (int step = 1; step <= kCurveSteps && !known.empty(); ++step) {
    const v1::LoadSample* nearest = std::ranges::min(known, {}, [&](const v1::LoadSample* sample) {
      return std::abs(sample->elapsed_ms() - (step * step_ms));
    });
    curve.Add(read(*nearest).value_or(0));
  }
}

void SetMedianCurve(const std::vector<v1::RunRecord>& runs,
                    const Curve& (v1::RunRecord::*curve_of)() const, Curve& medians) {
  const int steps = runs.front().sustained_decode_tok_s_size();
  for (int step = 0; step < steps; ++step) {
    std::vector<double> values;
    for (const v1::RunRecord& run : runs) {
      if ((run.*curve_of)().size() == steps) values.push_back((run.*curve_of)().Get(step));
    }
    if (!values.empty()) medians.Add(Median(values));
  }
}

}  // namespace

v1::RunRecord SustainedFigures(const v1::Report& report) {
  const Samples& samples = report.load_samples();
  v1::RunRecord record;
  if (!MakeSense(samples)) return record;
  record.set_sustained_ratio(LastOverFirst(samples));
  const double step_ms = samples.rbegin()->elapsed_ms() / kCurveSteps;
  record.set_sustained_step_s(step_ms / 1e3);
  for (int step = 0; step < kCurveSteps; ++step) {
    record.add_sustained_decode_tok_s(RateBetween(samples, step * step_ms, (step + 1) * step_ms));
  }
  const auto temperature = [](const v1::LoadSample& sample) {
    return sample.has_temperature_c() ? std::optional(sample.temperature_c()) : std::nullopt;
  };
  AddReadings(samples, step_ms, temperature, *record.mutable_sustained_temperature_c());

  const bool from_outside = std::ranges::any_of(samples, &v1::LoadSample::browser_memory_bytes);
  // A software adapter's buffers are in its process already.
  const bool gpu_apart = !from_outside || !report.environment().adapter().software();
  const auto memory = [&](const v1::LoadSample& sample) -> std::optional<double> {
    const std::uint64_t bytes = from_outside ? sample.browser_memory_bytes() : sample.heap_bytes();
    if (bytes == 0) return std::nullopt;
    return static_cast<double>(bytes + (gpu_apart ? sample.gpu_buffer_bytes() : 0));
  };
  AddReadings(samples, step_ms, memory, *record.mutable_sustained_memory_bytes());
  return record;
}

void CopyCurves(const v1::RunRecord& from, v1::RunRecord& to) {
  to.set_sustained_step_s(from.sustained_step_s());
  *to.mutable_sustained_decode_tok_s() = from.sustained_decode_tok_s();
  *to.mutable_sustained_temperature_c() = from.sustained_temperature_c();
  *to.mutable_sustained_memory_bytes() = from.sustained_memory_bytes();
}

void SetMedianCurves(const std::vector<v1::RunRecord>& runs, v1::ResultRow& row) {
  if (runs.empty()) return;
  std::vector<double> steps(runs.size());
  std::ranges::transform(runs, steps.begin(), &v1::RunRecord::sustained_step_s);
  row.set_sustained_step_s(Median(steps));
  SetMedianCurve(runs, &v1::RunRecord::sustained_decode_tok_s,
                 *row.mutable_sustained_decode_tok_s());
  SetMedianCurve(runs, &v1::RunRecord::sustained_temperature_c,
                 *row.mutable_sustained_temperature_c());
  SetMedianCurve(runs, &v1::RunRecord::sustained_memory_bytes,
                 *row.mutable_sustained_memory_bytes());
}

}  // namespace paddock
