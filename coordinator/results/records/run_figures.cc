#include "coordinator/results/records/run_figures.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "coordinator/results/records/rules.h"
#include "coordinator/results/statistics.h"
#include "proto/base/text.h"

namespace paddock {
namespace {

constexpr std::size_t kTextSampleBytes = 400;

bool IsPositive(double number) { return std::isfinite(number) && number > 0; }

void SetLatencies(const v1::Run& run, v1::RunRecord& record) {
  std::vector<double> gaps;
  double last = 0;
  for (const double time : run.token_times_ms()) {
    if (!std::isfinite(time) || time < last) return;
    gaps.push_back(time - last);
    last = time;
  }
  if (gaps.size() < 2) return;
  record.set_ttft_ms(gaps.front());
  gaps.erase(gaps.begin());
  record.set_inter_token_p50_ms(Percentile(gaps, 0.50));
  record.set_inter_token_p95_ms(Percentile(gaps, 0.95));
  record.set_inter_token_p99_ms(Percentile(gaps, 0.99));
  if (record.run() == 1) gaps.erase(gaps.begin());
  if (!gaps.empty()) record.set_inter_token_max_ms(std::ranges::max(gaps));
}

void SetShares(const v1::LoadedModel& model, v1::RunRecord& record) {
  const auto split = std::ranges::find(model.token_splits(), record.run(), &v1::TokenSplit::run);
  if (split == model.token_splits().end()) return;
  const double whole = split->page_ms() + split->round_trip_ms() + split->gpu_ms();
  if (!IsPositive(whole) ||
      std::min({split->page_ms(), split->round_trip_ms(), split->gpu_ms()}) < 0) {
    return;
  }
  record.set_page_share(split->page_ms() / whole);
  record.set_round_trip_share(split->round_trip_ms() / whole);
  record.set_gpu_share(split->gpu_ms() / whole);
}

}  // namespace

void SetRunFigures(const v1::Report& report, const v1::Run& run, v1::RunRecord& record) {
  record.set_n_eval(run.n_eval());
  record.set_n_p_eval(run.n_p_eval());
  record.set_text(ValidUtf8(run.text().substr(0, kTextSampleBytes)));
  record.set_gpu_layers(report.model().gpu_layers());
  record.set_gpu_submissions(run.gpu_submissions());
  if (run.heap_bytes() > 0) record.set_peak_memory_bytes(run.heap_bytes() + run.gpu_buffer_bytes());
  if (report.browser_memory_bytes() > 0) {
    // A software adapter's buffers are in its process already.
    const bool apart = !report.environment().adapter().software();
    record.set_browser_memory_bytes(report.browser_memory_bytes() +
                                    (apart ? report.runs().rbegin()->gpu_buffer_bytes() : 0));
  }
  if (IsPositive(report.model().load_ms())) record.set_load_ms(report.model().load_ms());
  if (record.run() == 1 && IsPositive(run.startup_ms())) record.set_startup_ms(run.startup_ms());
  if (IsPositive(run.wall_time_ms())) record.set_wall_time_ms(run.wall_time_ms());
  if (IsPositive(run.energy_j())) {
    record.set_energy_j(run.energy_j());
    record.set_energy_per_token_j(run.energy_j() / (run.n_eval() + 1.0));
    record.set_energy_meter(report.energy_source().starts_with("RAPL") ? "cpu_package" : "gpu");
  }
  if (report.model().has_empty_wait_ms() && std::isfinite(report.model().empty_wait_ms())) {
    record.set_empty_wait_ms(report.model().empty_wait_ms());
    record.set_gpu_waits(run.gpu_waits());
  }
  SetShares(report.model(), record);
  SetLatencies(run, record);
  if (IsPositive(run.first_token_ms())) record.set_ttft_ms(run.first_token_ms());

  // A run with no decode_tok_s is never counted. Some engines don't tell the prompt's ids.
  const auto& prompt = report.model().prompt_token_ids();
  if (run.n_eval() + 1 != record.subject().max_tokens() || run.n_p_eval() == 0 ||
      (!prompt.empty() && std::cmp_not_equal(run.n_p_eval(), prompt.size()))) {
    Exclude(exclusion::kWrongTokenCount, record);
    return;
  }
  const double decode_tok_s = 1e3 * run.n_eval() / run.t_eval_ms();
  const double prefill_tok_s = 1e3 * run.n_p_eval() / run.t_p_eval_ms();
  if (!IsPositive(decode_tok_s) || !IsPositive(prefill_tok_s)) return;
  record.set_t_eval_ms(run.t_eval_ms());
  record.set_t_p_eval_ms(run.t_p_eval_ms());
  record.set_decode_tok_s(decode_tok_s);
  record.set_prefill_tok_s(prefill_tok_s);
}

void ChooseClock(bool compares_engines, const v1::Run& run, v1::RunRecord& record) {
  if (!run.has_first_token_ms()) return;
  // The harness's clock stands in for counters that an engine lacks.
  const bool has_counters = run.t_p_eval_ms() != run.first_token_ms();
  RaiseIf(compares_engines || !has_counters, flag::kOutsideClock, record);
  if (!compares_engines || !has_counters || !record.has_decode_tok_s()) return;
  record.set_engine_decode_tok_s(record.decode_tok_s());
  record.set_engine_prefill_tok_s(record.prefill_tok_s());
  record.set_decode_tok_s(1e3 * run.n_eval() / (run.wall_time_ms() - run.first_token_ms()));
  record.set_prefill_tok_s(1e3 * run.n_p_eval() / run.first_token_ms());
}

}  // namespace paddock
