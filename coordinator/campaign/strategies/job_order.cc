#include "coordinator/campaign/strategies/job_order.h"

#include <algorithm>
#include <map>
#include <random>
#include <string>
#include <utility>

#include "coordinator/campaign/spec/lookup.h"

namespace paddock {
namespace {

using Arms = std::vector<std::uint32_t>;

// std::shuffle would give another order with each standard library.
void Shuffle(Arms& arms, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  for (std::size_t left = arms.size(); left > 1; --left) {
    std::swap(arms[left - 1], arms[random() % left]);
  }
}

std::vector<Arms> GroupsThatDifferInEngine(const v1::Campaign& campaign, const Arms& arms) {
  std::vector<Arms> groups;
  std::map<std::string, std::size_t> group_by_key;
  for (const std::uint32_t index : arms) {
    v1::Arm key = ArmAt(campaign, index);
    key.clear_name();
    key.clear_engine();
    const auto [group, added] = group_by_key.emplace(key.SerializeAsString(), groups.size());
    if (added) groups.emplace_back();
    groups[group->second].push_back(index);
  }
  return groups;
}

Arms Rotated(const std::vector<Arms>& groups, std::size_t between, std::size_t within) {
  Arms order;
  for (std::size_t place = 0; place < groups.size(); ++place) {
    const Arms& group = groups[(place + between) % groups.size()];
    for (std::size_t member = 0; member < group.size(); ++member) {
      order.push_back(group[(member + within) % group.size()]);
    }
  }
  return order;
}

}  // namespace

std::vector<Arms> InterleavedRounds(const v1::Campaign& campaign, const Arms& arms,
                                    std::size_t turn, std::size_t count) {
  Arms shuffled = arms;
  Shuffle(shuffled, campaign.order_seed());
  // Two arms can only alternate.
  if (arms.size() <= 2) return {count, Rotated({shuffled}, 0, turn)};

  // The members of each group take every place in it, and then the groups move on: many groups in
  // long strides, to be both early and late in a round.
  const std::vector<Arms> groups = GroupsThatDifferInEngine(campaign, shuffled);
  const std::size_t members = std::ranges::max(groups, {}, &Arms::size).size();
  const std::size_t stride = std::max<std::size_t>(1, groups.size() * members / campaign.rounds());
  std::vector<Arms> rounds;
  for (std::size_t round = 0; round < count; ++round) {
    const std::size_t moves = groups.size() > 1 ? round / members : 0;
    const std::size_t between = turn + (moves * stride);
    const std::size_t within = turn + round - (groups.size() == 2 ? moves : 0);
    Arms order = Rotated(groups, between, within);
    if (round > 0 && order.front() == rounds.back().back()) {
      order = Rotated(groups, between + 1, within);
    }
    rounds.push_back(std::move(order));
  }
  return rounds;
}

}  // namespace paddock
