// How close an arm's logits are to those of its model's full-precision reference.
#pragma once

#include <string>

#include "paddock/v1/campaign.pb.h"
#include "paddock/v1/page.pb.h"
#include "paddock/v1/results.pb.h"

namespace paddock {

// The fields of a run record that one finished check fills.
v1::RunRecord QualityOf(const v1::QualityScores& scores, const v1::Model& reference);

// Those same fields, into a RunRecord or a ResultRow. An imported record may lack any.
template <typename Row>
void CopyQuality(const v1::RunRecord& from, Row& to) {
  if (from.has_kl_divergence()) to.set_kl_divergence(from.kl_divergence());
  if (from.has_kl_low()) to.set_kl_low(from.kl_low());
  if (from.has_kl_high()) to.set_kl_high(from.kl_high());
  if (from.has_top1_agreement()) to.set_top1_agreement(from.top1_agreement());
  if (from.has_top1_low()) to.set_top1_low(from.top1_low());
  if (from.has_top1_high()) to.set_top1_high(from.top1_high());
  to.set_reference_quant(from.reference_quant());
  to.set_reference_sha256(from.reference_sha256());
}

}  // namespace paddock
