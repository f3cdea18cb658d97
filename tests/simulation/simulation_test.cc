// PADDOCK_SEED=N replays one seed with its trace. PADDOCK_SEEDS=N runs that many in place of the
// usual number.
#include "tests/simulation/simulation.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <array>
#include <cstdlib>
#include <iostream>

#include "proto/base/paths.h"

namespace paddock::simulation {
namespace {

constexpr std::uint64_t kUsualSeeds = 1'200;
constexpr int kShards = 4;

constexpr std::array kMustHappen = {
    "a broken browser",
    "a browser removed or installed",
    "a browser that exits",
    "a campaign submitted twice",
    "a cancellation",
    "a commit that failed",
    "a congested line",
    "a connection cut under a report",
    "a consistency check",
    "a crash before the commit",
    "a crash between commit and answer",
    "a cut connection",
    "a device replaced",
    "a disk that fills within a batch",
    "a disk that is full at the commit",
    "a drain",
    "a failed download",
    "a hot start",
    "a job request sent twice",
    "a job sent again",
    "a jump of an agent's clock",
    "a jump of the coordinator's clock",
    "a late report",
    "a new priority",
    "a pause",
    "a report acknowledged twice",
    "a report from an earlier process",
    "a return from quarantine",
    "a revocation",
    "a round repeated twice",
    "a sleep",
    "a statement that failed",
    "an agent gone for good",
    "an agent stuck while its heartbeats go on",
    "an agent's crash",
    "an agent's full disk",
    "an agent's orderly stop",
    "an inventory sent again",
    "an orderly restart",
    "new hardware",
    "not run: browser_missing",
    "not run: cancelled",
    "not run: deadline",
    "not run: device_drained",
    "not run: device_offline",
    "not run: device_quarantined",
    "not run: device_revoked",
    "not run: failed_twice",
    "not run: hardware_changed",
    "not run: model_unusable",
};

std::optional<std::uint64_t> Setting(const char* name) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::optional(std::stoull(text)) : std::nullopt;
}

std::string Complaint(std::uint64_t seed, const Violation& violation) {
  return fmt::format(
      "seed {0} breaks {1}: {2}\nTo replay it: PADDOCK_SEED={0} {3} --gtest_filter='*/0'", seed,
      violation.invariant, violation.detail, ProgramPath().string());
}

using SimulationTest = testing::TestWithParam<int>;

TEST_P(SimulationTest, InvariantsHold) {
  if (const std::optional<std::uint64_t> seed = Setting("PADDOCK_SEED")) {
    const Verdict verdict = Simulate(*seed, &std::cout);
    ASSERT_FALSE(verdict.violation) << Complaint(*seed, *verdict.violation);
    return;
  }
  const std::uint64_t seeds = Setting("PADDOCK_SEEDS").value_or(kUsualSeeds);
  std::set<std::string> witnessed;
  for (std::uint64_t seed = GetParam(); seed < seeds; seed += kShards) {
    Verdict verdict = Simulate(seed);
    ASSERT_FALSE(verdict.violation) << Complaint(seed, *verdict.violation);
    witnessed.merge(verdict.witnessed);
  }
  if (seeds < kUsualSeeds) return;
  for (const char* what : kMustHappen) EXPECT_TRUE(witnessed.contains(what)) << "never " << what;
}

INSTANTIATE_TEST_SUITE_P(Shard, SimulationTest, testing::Range(0, kShards));

TEST(DeterminismTest, ASeedAlwaysGivesTheSameTraceAndNoOtherSeedDoes) {
  std::set<std::size_t> hashes;
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    const std::size_t hash = Simulate(seed).trace_hash;
    EXPECT_EQ(Simulate(seed).trace_hash, hash) << "seed " << seed;
    EXPECT_TRUE(hashes.insert(hash).second) << "seed " << seed;
  }
}

}  // namespace
}  // namespace paddock::simulation
