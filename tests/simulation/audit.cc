#include "tests/simulation/audit.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "coordinator/service/queries/result_queries.h"
#include "tests/simulation/oracle.h"

namespace paddock::simulation {
namespace {

constexpr int kMostRepeats = 2;

// A timed job that a device was given.
struct Turn {
  const AttemptFacts* facts;
  // As the lab must take it: a lease that was lost has the coordinator's ending.
  v1::Ending ending;
  std::uint32_t workload;

  [[nodiscard]] std::uint32_t arm() const { return facts->job.arm_index(); }
  [[nodiscard]] const std::string& id() const { return facts->job.attempt_id(); }
  [[nodiscard]] bool lab_fault() const {
    return ending != v1::ENDING_FINISHED && ending != v1::ENDING_PAGE_DIED &&
           ending != v1::ENDING_TIMED_OUT;
  }
};

struct Try {
  std::vector<Turn> turns;
  // Why its other jobs were not run.
  std::set<std::string> reasons;

  [[nodiscard]] bool interrupted() const {
    return reasons.contains("block_interrupted") ||
           std::ranges::count(turns, v1::ENDING_INTERRUPTED, &Turn::ending) > 0;
  }
  [[nodiscard]] bool flawless() const {
    return reasons.empty() && !turns.empty() && std::ranges::none_of(turns, &Turn::lab_fault);
  }
};

// The tries at one round or, in a sweep, at one job, by number.
using Tries = std::map<std::int64_t, Try>;

bool HasFlag(const v1::RunRecord& record, const char* flag) {
  return std::ranges::count(record.flags(), flag) > 0;
}

// One device's part in one campaign.
class QueueAudit {
 public:
  QueueAudit(Stage& stage, const Facts& facts, Database& store, CampaignId campaign,
             const std::string& device, std::vector<v1::RunRecord> records)
      : stage_(stage),
        facts_(facts),
        campaign_(facts.campaigns.at(campaign)),
        device_(facts.devices.at(device)),
        name_(fmt::format("campaign {} on {}", campaign, device)),
        records_(std::move(records)) {
    for (Rows rows =
             store.Query("SELECT block, attempt, workload, coalesce(attempt_id, ''), position, "
                         "reason FROM jobs "
                         "JOIN devices ON device = id WHERE campaign = ? AND name = ? AND pass = 0 "
                         "ORDER BY position",
                         campaign, device);
         rows.Next();) {
      Try& one = tries_by_block_[rows.Integer(0)][rows.Integer(1)];
      if (rows.Integer(4) == 0) {
        one.reasons.insert(rows.Text(5));
        continue;
      }
      const std::optional<v1::Report> settling = StoredReport(store, rows.Text(3), /*late=*/false);
      Require(settling.has_value(), "accounted-for", rows.Text(3) + " has no report");
      one.turns.push_back({.facts = &facts.attempts.at(rows.Text(3)),
                           .ending = settling->ending(),
                           .workload = static_cast<std::uint32_t>(rows.Integer(2))});
      turns_.emplace(one.turns.back().facts->turn, one.turns.back());
    }
    for (const v1::RunRecord& record : records_) {
      if (record.status() == "ok") runs_by_attempt_[record.attempt_id()].push_back(&record);
    }
  }

  void Run(bool closed) {
    CheckPlannedJobs();
    CheckAlternation();
    const bool replaced = CheckReplacement();
    for (const auto& [place, turn] : turns_) CheckRuns(turn);
    for (const auto& [block, tries] : tries_by_block_) {
      CheckRepeats(tries);
      if (!closed) CheckRunAgain(tries);
      if (!replaced) CheckCountedTry(tries);
    }
  }

 private:
  void Check(bool holds, const char* invariant, const std::string& detail) const {
    if (!holds) Require(false, invariant, name_ + ": " + detail);
  }

  // Returns whether another device counts in this one's place.
  bool CheckReplacement() {
    if (std::ranges::count(records_, "replaced", &v1::RunRecord::excluded_reason) == 0)
      return false;
    Check(campaign_.submitted.devices().per_class() > 0 &&
              std::ranges::none_of(records_, &v1::RunRecord::counted),
          "one-try-counts", "it is replaced in part, or with no stand-in");
    stage_.Witness("a device replaced");
    return true;
  }

  void CheckPlannedJobs() {
    const v1::Campaign& plan = campaign_.submitted;
    std::set<std::tuple<std::string, std::uint32_t, std::string>> jobs;
    std::set<std::string> classes;
    for (const v1::RunRecord& record : records_) {
      if (record.check().empty()) jobs.emplace(record.workload(), record.round(), record.arm());
      if (record.status() == "not_run") CheckExcuse(record);
      if (record.counted()) classes.insert(record.device_class());
      if (record.has_agreement_rate()) stage_.Witness("a consistency check");
      Check(!record.counted() || facts_.attempts.contains(record.attempt_id()), "true-figures",
            "nobody measured " + record.attempt_id());
    }
    Check(jobs.size() == plan.rounds() * plan.arms().size() * plan.workloads().size(),
          "accounted-for", "a planned job has no record");
    Check(classes.size() <= 1, "true-figures", "two classes of hardware share its rounds");
  }

  void CheckExcuse(const v1::RunRecord& record) {
    const std::string& reason = record.excluded_reason();
    const v1::Campaign& plan = campaign_.submitted;
    const auto arm = std::ranges::find(plan.arms(), record.arm(), &v1::Arm::name);
    const bool holds = device_.excuses.contains(reason) ||
                       (reason == "browser_lost" && device_.excuses.contains("browser_missing")) ||
                       (reason == "cancelled" && campaign_.cancelled) ||
                       (reason == "deadline" && plan.has_deadline_after()) ||
                       (reason == "model_unusable" && plan.models(0).has_problem()) ||
                       (reason == "failed_twice" && MayBeStopped(arm - plan.arms().begin()));
    Check(holds && !record.error_message().empty(), "accounted-for",
          fmt::format("arm {} is not run for the false reason \"{}\"", record.arm(), reason));
    stage_.Witness("not run: " + reason);
  }

  void CheckAlternation() const {
    std::map<std::uint32_t, std::vector<const Turn*>> turns_by_workload;
    for (const auto& [place, turn] : turns_) turns_by_workload[turn.workload].push_back(&turn);
    if (campaign_.submitted.mode() == v1::Campaign::MODE_SUPPORT) return;
    for (const auto& [workload, turns] : turns_by_workload) {
      const auto twice = std::ranges::adjacent_find(turns, {}, &Turn::arm);
      if (twice == turns.end()) continue;
      const auto other = [&](const Turn* turn) { return turn->arm() != (*twice)->arm(); };
      Check(std::none_of(twice, turns.end(), other), "interleaved",
            "an arm follows itself after " + (*twice)->id());
    }
  }

  // Each run that was acknowledged is published once and unchanged, and counts only if it may.
  void CheckRuns(const Turn& turn) {
    const std::vector<const v1::RunRecord*>& runs = runs_by_attempt_[turn.id()];
    const int sent = turn.facts->acknowledged ? turn.facts->report->runs_size() : 0;
    Check(std::ssize(runs) >= sent, "report-kept", turn.id() + " lacks records");
    Check(std::ssize(runs) == sent, "counted-once", turn.id() + " has too many records");
    for (int run = 0; run < sent; ++run) {
      const v1::RunRecord& record = *runs[run];
      const v1::Report& report = *turn.facts->report;
      const double rate = 1e3 * report.runs(run).n_eval() / report.runs(run).t_eval_ms();
      Check(std::abs(record.decode_tok_s() - rate) < 1e-6 &&
                record.device_class() == report.device_class(),
            "true-figures", turn.id());
      Check(!record.counted() || turn.ending == v1::ENDING_FINISHED, "void-uncounted", turn.id());
      Check(record.counted() || !record.excluded_reason().empty(), "accounted-for", turn.id());
    }
  }

  void CheckRepeats(const Tries& tries) {
    const auto repeats = std::count_if(tries.begin(), std::prev(tries.end()),
                                       [](const auto& one) { return !one.second.interrupted(); });
    Check(repeats <= kMostRepeats, "bounded-retries", "a round is repeated too often");
    if (repeats == kMostRepeats) stage_.Witness("a round repeated twice");
  }

  // An arm that was given up or has failed may be stopped, and is then owed no repeat.
  void CheckRunAgain(const Tries& tries) const {
    const auto is_void = [](const Turn& turn) {
      return turn.ending == v1::ENDING_SLEPT || turn.ending == v1::ENDING_LEASE_LOST;
    };
    if (tries.size() > kMostRepeats || device_.excuses.contains("device_quarantined") ||
        device_.excuses.contains("browser_missing")) {
      return;
    }
    for (const Turn& turn : tries.rbegin()->second.turns) {
      Check(!is_void(turn) || MayBeStopped(turn.arm()), "run-again", turn.id() + " is void");
    }
  }

  // It takes two failures of its own, or more lab faults than quarantine a browser.
  [[nodiscard]] bool MayBeStopped(std::uint32_t arm) const {
    std::map<v1::Ending, int> count;
    for (const auto& [place, turn] : turns_) count[turn.ending] += turn.arm() == arm ? 1 : 0;
    return count[v1::ENDING_PAGE_DIED] >= 2 || count[v1::ENDING_TIMED_OUT] >= 2 ||
           count[v1::ENDING_FETCH_FAILED] >= 4 ||
           count[v1::ENDING_BROWSER_EXITED] + count[v1::ENDING_BROWSER_NOT_STARTED] >= 4;
  }

  // A first-ever figure stands apart, as no repeat can make it again.
  [[nodiscard]] const v1::RunRecord* CountedRun(const Turn& turn) {
    for (const v1::RunRecord* record : runs_by_attempt_[turn.id()]) {
      if (record->counted() && record->regime() != "first_ever") return record;
    }
    return nullptr;
  }

  void CheckCountedTry(const Tries& tries) {
    const Try* counted = nullptr;
    const Try* last_flawless = nullptr;
    for (const auto& [number, one] : tries) {
      if (one.flawless()) last_flawless = &one;
      if (std::ranges::none_of(one.turns, [&](const Turn& turn) { return CountedRun(turn); })) {
        continue;
      }
      Check(counted == nullptr, "one-try-counts", "two do, one with " + one.turns[0].id());
      counted = &one;
    }
    if (last_flawless == &tries.rbegin()->second) counted = last_flawless;
    if (counted == nullptr) return;
    Check(last_flawless == nullptr || std::ranges::none_of(counted->turns, &Turn::lab_fault),
          "one-try-counts", "a spoiled try displaces a whole one: " + counted->turns[0].id());
    const Turn* previous = nullptr;
    for (const Turn& turn : counted->turns) {
      const std::vector<const v1::RunRecord*>& runs = runs_by_attempt_[turn.id()];
      Check(
          turn.ending != v1::ENDING_FINISHED || std::ranges::all_of(runs, &v1::RunRecord::counted),
          "one-try-counts", turn.id() + " is left out of its round");
      if (previous != nullptr) CheckSideBySide(*previous, turn);
      previous = &turn;
    }
  }

  void CheckSideBySide(const Turn& previous, const Turn& turn) {
    for (std::size_t place = previous.facts->turn + 1; place < turn.facts->turn; ++place) {
      Check(device_.attempts[place]->campaign == 0, "interleaved",
            device_.attempts[place]->job.attempt_id() + " is inside a round that counts");
    }
    const v1::RunRecord* run = CountedRun(turn);
    if (run == nullptr || previous.ending == v1::ENDING_LEASE_LOST) return;
    // The gap is read off the agent's clock, so one that is set back by about as much hides it.
    const auto gap = turn.facts->launched_at - previous.facts->ended_at;
    const auto gap_as_read = gap + turn.facts->skew_at_launch - previous.facts->skew_at_end;
    const bool split = gap > 11min && std::chrono::abs(gap_as_read) > 11min;
    Check(!split || HasFlag(*run, "split_round"), "interleaved",
          turn.id() + " ran long after the rest of its round, and has no flag");
  }

  Stage& stage_;
  const Facts& facts_;
  const CampaignFacts& campaign_;
  const DeviceFacts& device_;
  std::string name_;
  std::vector<v1::RunRecord> records_;
  std::map<std::string, std::vector<const v1::RunRecord*>> runs_by_attempt_;
  std::map<std::int64_t, Tries> tries_by_block_;
  // In the order that the device was given them.
  std::map<std::size_t, Turn> turns_;
};

}  // namespace

void Audit(Stage& stage, const Facts& facts, Database store, Database to_read) {
  for (const auto& [id, attempt] : facts.attempts) {
    if (attempt.acknowledged) RequireKept(store, attempt);
  }
  ResultQueries queries(std::move(to_read));
  for (const auto& [id, campaign] : facts.campaigns) {
    std::map<std::string, std::vector<v1::RunRecord>> records_by_device;
    queries.ForEachRecord(std::to_string(id), [&](const v1::RunRecord& record) {
      records_by_device[record.device()].push_back(record);
    });
    for (Rows queues = store.Query(
             "SELECT name, closed FROM lanes JOIN devices ON device = id WHERE campaign = ?", id);
         queues.Next();) {
      const std::string device = queues.Text(0);
      QueueAudit(stage, facts, store, id, device, std::move(records_by_device[device]))
          .Run(/*closed=*/!queues.Bytes(1).empty());
    }
  }
}

}  // namespace paddock::simulation
