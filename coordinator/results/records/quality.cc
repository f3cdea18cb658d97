#include "coordinator/results/records/quality.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "coordinator/campaign/spec/quality_plan.h"
#include "coordinator/results/statistics.h"
#include "coordinator/results/subject.h"

namespace paddock {
namespace {

struct MeanOfChunks {
  double mean = 0;
  double variance = 0;
};

// The positions of one text are alike, so it is the chunks that count as samples.
template <typename Values>
MeanOfChunks MeanOver(const Values& values) {
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / kQualityPositions;
  double squares = 0;
  for (auto chunk = values.begin(); chunk != values.end(); chunk += kPositionsPerChunk) {
    const double own = std::accumulate(chunk, chunk + kPositionsPerChunk, 0.0) / kPositionsPerChunk;
    squares += std::pow(own - mean, 2);
  }
  return {.mean = mean, .variance = squares / (kQualityChunks - 1) / kQualityChunks};
}

}  // namespace

v1::RunRecord QualityOf(const v1::QualityScores& scores, const v1::Model& reference) {
  const double quantile = StudentQuantile(kQualityChunks - 1, 0.025);
  v1::RunRecord record;
  record.set_reference_quant(reference.facts().quant());
  record.set_reference_sha256(ModelSha256(reference));

  // On a logarithmic scale, as a divergence is skewed and never negative.
  const auto [nats, variance] = MeanOver(scores.divergences());
  const double reach = nats > 0 ? std::exp(quantile * std::sqrt(variance) / nats) : 1;
  record.set_kl_divergence(nats);
  record.set_kl_low(nats / reach);
  record.set_kl_high(nats * reach);

  // Wilson's interval, for as many independent positions as would vary this much.
  const auto [share, share_variance] = MeanOver(scores.same_top());
  const double binomial = share * (1 - share);
  const double positions =
      share_variance * kQualityPositions > binomial ? binomial / share_variance : kQualityPositions;
  const double weight = quantile * quantile / positions;
  const double centre = (share + (weight / 2)) / (1 + weight);
  const double half = std::sqrt(weight * (binomial + (weight / 4))) / (1 + weight);
  record.set_top1_agreement(share);
  record.set_top1_low(std::clamp(centre - half, 0.0, share));
  record.set_top1_high(std::clamp(centre + half, share, 1.0));
  return record;
}

}  // namespace paddock
