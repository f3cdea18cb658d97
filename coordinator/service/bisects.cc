#include "coordinator/service/bisects.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "coordinator/bisect/names.h"
#include "coordinator/bisect/search.h"
#include "coordinator/bisect/steps.h"
#include "coordinator/campaign/spec/campaign_file.h"
#include "coordinator/campaign/spec/limits.h"
#include "coordinator/engines/engines.h"
#include "coordinator/results/states.h"
#include "proto/base/random_id.h"
#include "proto/base/text.h"
#include "proto/wire/digest.h"

namespace paddock {
namespace {

v1::Bisect NewBisect(const v1::StartBisectRequest& request) {
  if (request.commits_size() < 2 || request.commits_size() > kMaxBisectCommits) {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("a bisect has from 2 to {} commits", kMaxBisectCommits));
  }
  v1::Bisect bisect;
  std::set<std::string> names;
  for (const v1::BisectCommit& given : request.commits()) {
    if ((!IsHex(given.id(), 40) && !IsSha256Hex(given.id())) ||
        !names.insert(ShortId(given.id())).second) {
      throw Error(ErrorCode::kInvalidArgument,
                  "each commit needs its whole hash in lower-case hex, and may come only once");
    }
    v1::BisectCommit& commit = *bisect.add_commits();
    commit.set_id(given.id());
    commit.set_subject(ValidUtf8(given.subject().substr(0, kMaxNameBytes)));
  }
  bisect.set_state(WireName(BisectState::kUnfinished));
  *bisect.mutable_started_at() = ToProto(WallNow());
  return bisect;
}

// Defaults follow the devices that are connected just now. Maps have no one encoding.
std::string HashOfRequest(const v1::StartBisectRequest& request) {
  std::set<std::string> files;
  for (const auto& [reference, model] : request.file().local_models()) {
    files.insert(reference + model.SerializeAsString());
  }
  for (const auto& [path, content] : request.file().prompt_files()) files.insert(path + content);
  v1::StartBisectRequest rest = request;
  rest.mutable_file()->clear_name();
  rest.mutable_file()->clear_defaults();
  rest.mutable_file()->clear_local_models();
  rest.mutable_file()->clear_prompt_files();
  std::string bytes = rest.SerializeAsString();
  for (const std::string& file : files) bytes += file;
  return Sha256Hex(bytes);
}

// The caller builds for the backend that it chose.
void RequireSameBackend(std::int64_t id, const v1::CampaignFile& first,
                        const v1::CampaignFile& now) {
  for (const std::string& text : first.defaults()) {
    if (!text.starts_with("backend=") || std::ranges::count(now.defaults(), text) > 0) continue;
    throw Error(ErrorCode::kFailedPrecondition,
                fmt::format("bisect {} began with {}, but other devices are connected now; try "
                            "again when they are back, or start anew with --set backend=BACKEND",
                            id, text));
  }
}

// Returns whether it is news.
bool NoteBuild(const v1::BisectCommit& build, v1::Bisect& bisect) {
  const auto commit =
      std::ranges::find(*bisect.mutable_commits(), build.id(), &v1::BisectCommit::id);
  if (commit == bisect.mutable_commits()->end()) {
    throw Error(ErrorCode::kInvalidArgument, "a build is of a commit that the bisect doesn't have");
  }
  // The steps so far rest on what was said first.
  if (!commit->engine().empty() || commit->unbuildable()) return false;
  if (!build.unbuildable()) {
    RequireEngineName(build.engine());
    commit->set_engine(build.engine());
  } else if (&*commit == &bisect.commits(0) || &*commit == &*bisect.commits().rbegin()) {
    throw Error(ErrorCode::kFailedPrecondition,
                fmt::format("{} does not build, and both ends of a bisect must; choose a commit "
                            "near it that does",
                            ShortId(build.id())));
  } else {
    commit->set_unbuildable(true);
  }
  return true;
}

// Returns whether the last step, if there is one, has its outcome.
bool SettleLastStep(const LabQueries& queries, v1::Bisect& bisect) {
  if (bisect.steps().empty()) return true;
  v1::BisectStep& step = *bisect.mutable_steps()->rbegin();
  if (OutcomeOf(step) != StepOutcome::kNone) return true;
  if (step.campaign_id() == 0 || !HasEnded(CampaignStatusOf(queries.Summary(step.campaign_id())))) {
    return false;
  }
  v1::StreamComparisonsRequest request;
  request.set_campaign(std::to_string(step.campaign_id()));
  std::vector<v1::Comparison> rows;
  queries.Stream(request,
                 [&](const v1::StreamComparisonsResponse& one) { rows.push_back(one.row()); });
  SettleStep(rows, step);
  if (bisect.steps_size() == 1 && OutcomeOf(step) == StepOutcome::kBad) {
    bisect.set_device_class(step.device_class());
  }
  return true;
}

// Adds the next step, or ends the bisect, or gives a commit that must be built first.
std::string GoOn(v1::Bisect& bisect) {
  SearchState state = Search(bisect);
  bisect.mutable_findings()->Clear();
  for (v1::BisectFinding& finding : state.findings) *bisect.add_findings() = std::move(finding);
  if (!state.next) {
    bisect.set_state(WireName(BisectState::kFinished));
    return "";
  }
  for (const std::uint32_t index : {state.next->baseline(), state.next->commit()}) {
    if (CommitAt(bisect, index).engine().empty()) return CommitAt(bisect, index).id();
  }
  state.next->set_campaign_key(RandomId());
  *bisect.add_steps() = *std::move(state.next);
  return "";
}

}  // namespace

v1::Bisect Bisects::Start(const Actor& actor, const v1::StartBisectRequest& request) {
  const store::StoredBisect stored = {.file = request.file(), .bisect = NewBisect(request)};
  // A mistake in the file is told now, and not after two builds.
  v1::Bisect trial = stored.bisect;
  trial.add_steps()->set_commit(1);
  ParseCampaign(CampaignOfStep(trial, stored.file));

  const std::string hash = HashOfRequest(request);
  std::int64_t id = 0;
  thread_.Write([&](LabState& lab, Database& database) {
    id = store::FindUnfinishedBisect(database, hash).value_or(0);
    if (id != 0) return;
    id = store::AddBisect(database, hash, stored);
    lab.audit.Add(actor, "bisect.start", std::to_string(id));
  });
  store::StoredBisect found = Load(id);
  RequireSameBackend(id, found.file, request.file());
  return std::move(found.bisect);
}

v1::AdvanceBisectResponse Bisects::Advance(const Actor& actor,
                                           const v1::AdvanceBisectRequest& request,
                                           const LabQueries& queries) {
  const std::scoped_lock lock(mutex_);
  store::StoredBisect stored = Load(request.id());
  v1::Bisect& bisect = stored.bisect;
  v1::AdvanceBisectResponse response;
  const auto has_finished = [&] { return bisect.state() == WireName(BisectState::kFinished); };
  if (!has_finished()) {
    std::vector<std::string> news;
    for (const v1::BisectCommit& build : request.builds()) {
      if (!NoteBuild(build, bisect)) continue;
      news.push_back(fmt::format("{} {}", ShortId(build.id()),
                                 build.unbuildable() ? "does not build" : "is " + build.engine()));
    }
    if (SettleLastStep(queries, bisect)) response.set_build(GoOn(bisect));
    thread_.Write([&](LabState& lab, Database& database) {
      store::SaveBisect(database, bisect, has_finished());
      for (const std::string& detail : news) {
        lab.audit.Add(actor, "bisect.build", std::to_string(bisect.id()), detail);
      }
    });
  }
  if (!has_finished() && response.build().empty()) {
    *response.mutable_submit()->mutable_file() = CampaignOfStep(bisect, stored.file);
    response.mutable_submit()->set_key(bisect.steps().rbegin()->campaign_key());
    for (const std::uint32_t index : CommitsAhead(bisect)) {
      response.add_build_ahead(CommitAt(bisect, index).id());
    }
  }
  *response.mutable_bisect() = std::move(bisect);
  return response;
}

v1::Bisect Bisects::Get(std::int64_t id) const { return Load(id).bisect; }

v1::ListBisectsResponse Bisects::List() const {
  Database snapshot = thread_.Snapshot();
  v1::ListBisectsResponse response;
  for (const std::int64_t id : store::ListBisects(snapshot)) {
    const v1::Bisect bisect = store::LoadBisect(snapshot, id).bisect;
    v1::BisectSummary& summary = *response.add_bisects();
    summary.set_id(id);
    summary.set_state(bisect.state());
    *summary.mutable_started_at() = bisect.started_at();
    summary.set_good(bisect.commits(0).id());
    summary.set_bad(bisect.commits().rbegin()->id());
    summary.set_steps(bisect.steps_size());
    for (const v1::BisectFinding& finding : bisect.findings()) {
      if (finding.culprit()) summary.add_culprits(finding.bad_commit());
    }
    summary.set_ranges(bisect.findings_size() - summary.culprits_size());
  }
  return response;
}

store::StoredBisect Bisects::Load(std::int64_t id) const {
  Database snapshot = thread_.Snapshot();
  store::StoredBisect stored = store::LoadBisect(snapshot, id);
  if (!stored.bisect.steps().empty()) {
    v1::BisectStep& last = *stored.bisect.mutable_steps()->rbegin();
    last.set_campaign_id(store::FindCampaignByKey(snapshot, last.campaign_key()).value_or(0));
  }
  return stored;
}

}  // namespace paddock
