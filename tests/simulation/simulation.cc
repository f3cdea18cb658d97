#include "tests/simulation/simulation.h"

#include <deque>

#include "coordinator/store/member_store.h"
#include "tests/simulation/audit.h"
#include "tests/simulation/results_audit.h"
#include "tests/simulation/simulated_agent.h"
#include "tests/simulation/simulated_operator.h"

namespace paddock::simulation {
namespace {

// Far more than the longest patience, and the longest that a stuck job keeps its lease.
constexpr Duration kTimeToEnd = 12h;

void Enrol(Database& database, const std::string& agent) {
  v1::LabMember member;
  member.set_id(agent);
  store::SaveMember(database, member);
}

void Play(Stage& stage) {
  FaultyDisk disk;
  Oracle oracle(stage, FaultyDisk::Open());
  SimulatedCoordinator coordinator(stage, disk, oracle, SampleHealthCheck());
  std::deque<SimulatedAgent> agents;
  SimulatedOperator::DevicesByAgent devices;
  for (int left = stage.Between(1, 4); left > 0; --left) {
    const std::string name = "agent" + std::to_string(left);
    Enrol(disk.database(), name);
    devices[name] = agents.emplace_back(stage, coordinator, oracle, name).DeviceNames();
  }
  SimulatedOperator ada(stage, coordinator, oracle, devices);
  ResultsAudit results(oracle.facts());

  stage.Run(10s);
  ada.Submit();
  const Duration longest_lull = stage.Between(5s, 60s);
  for (int blows = stage.Between(10, 80); blows > 0; --blows) {
    // Some come together, and so share a batch.
    stage.Run(stage.OneIn(5) ? 0s : stage.Between(0s, longest_lull));
    if (blows % 3 == 0) results.Read();
    if (stage.OneIn(8)) {
      coordinator.Disturb();
    } else if (stage.OneIn(2)) {
      ada.Meddle();
    } else {
      agents.at(stage.Between(0, static_cast<int>(agents.size()) - 1)).Disturb();
    }
  }

  stage.EndStorm();
  const Instant limit = stage.now() + kTimeToEnd;
  do {
    Require(stage.now() < limit, "every-campaign-ends", "one is still open after 12 hours of calm");
    ada.ResumePausedCampaigns();
    stage.Run(1min);
  } while (!oracle.AllCampaignsHaveEnded());
  for (const SimulatedAgent& agent : agents) {
    for (; !agent.Debt().empty(); stage.Run(1min)) {
      Require(stage.now() < limit, "report-delivered", agent.Debt() + " after 12 hours of calm");
    }
  }
  Audit(stage, oracle.facts(), FaultyDisk::Open(), FaultyDisk::Open());
  results.Check();
}

}  // namespace

Verdict Simulate(std::uint64_t seed, std::ostream* trace) {
  Stage stage(seed, trace);
  Verdict verdict;
  try {
    Play(stage);
  } catch (const Violation& violation) {
    verdict.violation = violation;
  } catch (const std::exception& bug) {
    verdict.violation = {.invariant = "no-exception", .detail = bug.what()};
  }
  verdict.witnessed = stage.witnessed();
  verdict.trace_hash = stage.trace_hash();
  return verdict;
}

}  // namespace paddock::simulation
