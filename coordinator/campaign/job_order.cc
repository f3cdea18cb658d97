#include "coordinator/campaign/job_order.h"

#include <algorithm>
#include <random>

#include "coordinator/campaign/lookup.h"
#include "coordinator/campaign/model_reference.h"

namespace paddock {
namespace {

// std::shuffle would give another order with each standard library.
void Shuffle(std::vector<std::uint32_t>& arms, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  for (std::size_t left = arms.size(); left > 1; --left) {
    std::swap(arms[left - 1], arms[random() % left]);
  }
}

std::vector<std::uint32_t> Rotated(std::vector<std::uint32_t> arms, std::size_t places) {
  std::ranges::rotate(arms, arms.begin() + static_cast<std::ptrdiff_t>(places % arms.size()));
  return arms;
}

}  // namespace

std::vector<std::vector<std::uint32_t>> InterleavedRounds(const v1::Campaign& campaign,
                                                          std::vector<std::uint32_t> arms,
                                                          std::size_t turn) {
  if (arms.empty() || campaign.mode() == v1::Campaign::MODE_SUPPORT) {
    std::ranges::stable_sort(arms, {}, [&](std::uint32_t arm) {
      return ModelBytes(ModelOf(campaign, ArmAt(campaign, arm)));
    });
    return {campaign.rounds(), arms};
  }
  Shuffle(arms, campaign.order_seed());
  // Two arms can only alternate. Many move in long strides, to be both early and late in a round.
  const std::size_t stride =
      arms.size() == 2 ? 0 : std::max<std::size_t>(1, arms.size() / campaign.rounds());
  std::vector<std::vector<std::uint32_t>> rounds;
  for (std::size_t round = 0; round < campaign.rounds(); ++round) {
    rounds.push_back(Rotated(arms, turn + (round * stride)));
  }
  return rounds;
}

}  // namespace paddock
