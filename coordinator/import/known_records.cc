#include "coordinator/import/known_records.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <fmt/core.h>
#include <google/protobuf/util/field_comparator.h>
#include <google/protobuf/util/message_differencer.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <iterator>
#include <nlohmann/json.hpp>
#include <unordered_set>

#include "coordinator/results/metrics/metrics.h"
#include "coordinator/results/records/rules.h"
#include "coordinator/results/run_kinds.h"
#include "coordinator/results/subject.h"

namespace paddock {
namespace {

using google::protobuf::util::DefaultFieldComparator;
using google::protobuf::util::MessageDifferencer;
using Json = nlohmann::json;

// A data frame may have rounded the last digits.
constexpr double kTolerance = 1e-6;
// The runs of one job follow each other at once.
constexpr Duration kLongPause = std::chrono::hours(1);

// Zero where either gives no time.
Duration TimeBetween(const v1::RunRecord& one, const v1::RunRecord& other) {
  if (!one.has_started_at() || !other.has_started_at()) return {};
  return std::chrono::abs(FromProto(one.started_at()) - FromProto(other.started_at()));
}

bool ShareStart(const v1::RunRecord& one, const v1::RunRecord& other) {
  return one.has_started_at() && other.has_started_at() && TimeBetween(one, other) == Duration();
}

// These two are empty for a record that doesn't say.
std::string JobOf(const FileRecord& record) {
  const v1::RunRecord& run = record.run;
  if (!run.has_round()) return "";
  return Json({record.device, run.workload(), run.arm(), run.round(), std::max(run.attempt(), 1U)})
      .dump();
}

std::string PositionOf(const FileRecord& record) {
  if (!record.run.has_position()) return "";
  return Json({record.device, record.run.workload(), record.run.position()}).dump();
}

// Its first rate, or 0. A test of llama-bench may lack the headline.
double MainFigure(const v1::RunRecord& run) {
  for (const Metric& metric : Rates()) {
    if (const auto rate = metric.Of(run)) return *rate;
  }
  return 0;
}

enum class Use : std::uint8_t { kFiling, kLookUp };

// A record has several, as a field may be filled in later. Failures all have the figure 0, so they
// are told apart by their round.
std::vector<std::pair<std::string, double>> FiguresOf(const FileRecord& record, Use use) {
  const v1::RunRecord& run = record.run;
  if (!record.gist) {
    const auto key = [&](const std::string& round) {
      return std::pair(run.workload() + '\n' + run.arm() + '\n' + round, MainFigure(run));
    };
    const std::string round = run.has_round() ? std::to_string(run.round()) : "none";
    if (use == Use::kFiling) return {key(round), key("any")};
    return run.has_round() ? std::vector{key(round), key("none")} : std::vector{key("any")};
  }
  std::vector<std::pair<std::string, double>> keys = {
      {record.gist->value("filename", Json()).dump(), 0}};
  if (run.has_started_at()) keys.emplace_back(run.started_at().SerializeAsString(), 0);
  if (const auto headline = kHeadline.Of(run)) keys.emplace_back("", *headline);
  return keys;
}

bool IsGiven(const Json& value) {
  return !value.is_null() && value != "unknown" && value != Json("");
}

// A data frame may have saved a number as text, or the other way round.
bool SameValue(const Json& one, const Json& other) {
  if (one == other) return true;
  const auto text = [](const Json& value) {
    return value.is_string() ? std::string(absl::StripAsciiWhitespace(value.get<std::string>()))
                             : value.dump();
  };
  double left = 0;
  double right = 0;
  if (absl::SimpleAtod(text(one), &left) && absl::SimpleAtod(text(other), &right) &&
      (one.is_number() || other.is_number())) {
    return std::abs(left - right) <= kTolerance * std::abs(right);
  }
  return absl::EqualsIgnoreCase(text(one), text(other));
}

enum class Gaps : std::uint8_t { kNone, kAllowed };

// Whether `whole` says what `part` does or, where gaps are allowed, at least nothing else.
bool Covers(const Json& whole, const Json& part, Gaps gaps) {
  if (!IsGiven(part) || (gaps == Gaps::kAllowed && !IsGiven(whole))) return true;
  if (!part.is_object()) return SameValue(whole, part);
  static const Json kNothing;
  return std::ranges::all_of(part.get_ref<const Json::object_t&>(), [&](const auto& field) {
    const auto own = whole.find(field.first);
    return Covers(own == whole.end() ? kNothing : *own, field.second, gaps);
  });
}

// Whether `whole` gives every fact that `part` does. Flags and causes are judgements, not facts.
bool Covers(const FileRecord& whole, const FileRecord& part) {
  if (whole.json == part.json) return true;
  if (part.gist) {
    return (!part.run.has_started_at() || ShareStart(whole.run, part.run)) &&
           Covers(*whole.gist, *part.gist, Gaps::kNone);
  }
  // The usual difference, and far quicker to find.
  if (TimeBetween(whole.run, part.run) > Duration()) return false;
  DefaultFieldComparator numbers;
  numbers.set_float_comparison(DefaultFieldComparator::APPROXIMATE);
  numbers.SetDefaultFractionAndMargin(kTolerance, 0);
  MessageDifferencer differencer;
  differencer.set_field_comparator(&numbers);
  differencer.set_scope(MessageDifferencer::PARTIAL);
  for (const char* name :
       {"campaign", "campaign_key", "flags", "error_category", "error_cause", "error_fault"}) {
    differencer.IgnoreField(v1::RunRecord::descriptor()->FindFieldByName(name));
  }
  return differencer.Compare(part.run, whole.run);
}

bool ShareAttemptId(const v1::RunRecord& one, const v1::RunRecord& other) {
  return !one.attempt_id().empty() && one.attempt_id() == other.attempt_id();
}

bool AreAlike(const FileRecord& one, const FileRecord& other) {
  return Covers(one, other) && Covers(other, one);
}

bool AreVersions(const FileRecord& one, const FileRecord& other) {
  if (one.gist && ShareStart(one.run, other.run)) {
    return Covers(*one.gist, *other.gist, Gaps::kAllowed);
  }
  // A newer Paddock may word an attempt's failure otherwise.
  const bool one_failure = StatusOf(one.run) == RunStatus::kFailed &&
                           StatusOf(other.run) == RunStatus::kFailed &&
                           ShareAttemptId(one.run, other.run) && JobOf(one) == JobOf(other);
  return one_failure || Covers(one, other) || Covers(other, one);
}

bool SaysNothingNew(const FileRecord& record, const FileRecord& earlier) {
  const auto& flags = earlier.run.flags();
  const bool has_its_flags = std::ranges::all_of(record.run.flags(), [&](const std::string& flag) {
    return std::ranges::count(flags, flag) > 0;
  });
  // Only an export lists all of a run's flags, and so can take one back.
  const bool drops_a_flag = record.run.has_counted() && record.run.flags_size() < flags.size();
  const bool adds_a_key = !record.run.campaign_key().empty() && earlier.run.campaign_key().empty();
  return Covers(earlier, record) && !adds_a_key &&
         (record.gist || (has_its_flags && !drops_a_flag &&
                          record.run.error_cause() == earlier.run.error_cause() &&
                          record.run.error_fault() == earlier.run.error_fault()));
}

// For two records of one job that are not of one run.
bool MayBeOneLaunch(const v1::RunRecord& one, const v1::RunRecord& other) {
  if (one.excluded_reason() == exclusion::kPending ||
      other.excluded_reason() == exclusion::kPending)
    return true;
  return (ShareAttemptId(one, other) || (one.has_run() && other.has_run())) &&
         TimeBetween(one, other) < kLongPause && Compatible(one.subject(), other.subject());
}

bool AreOfTwoNights(const Overlap::Contradiction& pair) {
  const v1::RunRecord& one = pair.in_file->run;
  const v1::RunRecord& other = pair.known->run;
  if (one.has_started_at() && other.has_started_at()) return TimeBetween(one, other) >= kLongPause;
  return !Compatible(one.subject(), other.subject()) &&
         kHeadline.Of(one).value_or(0) != kHeadline.Of(other).value_or(0);
}

}  // namespace

bool SharesOnlyStrays(const Overlap& overlap) {
  if (overlap.contradictions.empty()) return false;
  const Overlap::Contradiction& first = overlap.contradictions.front();
  return std::ranges::all_of(overlap.contradictions, AreOfTwoNights) &&
         std::ranges::all_of(overlap.shared, [&](const FileRecord* shared) {
           return TimeBetween(shared->run, first.in_file->run) <=
                  TimeBetween(shared->run, first.known->run);
         });
}

bool Contradict(const v1::RunRecord& one, const v1::RunRecord& other) {
  // An export hides an impossible rate.
  const auto differ = [](std::optional<double> left, std::optional<double> right) {
    return left && right && std::abs(*left - *right) > kTolerance * std::abs(*right);
  };
  v1::Subject subject = one.subject();
  subject.clear_bits_per_weight();
  return !Compatible(subject, other.subject()) ||
         TimeBetween(one, other) >= std::chrono::seconds(1) ||
         std::ranges::any_of(
             Rates(),
             [&](const Metric& metric) { return differ(metric.Of(one), metric.Of(other)); }) ||
         (one.has_agreement_rate() && other.has_agreement_rate() &&
          differ(one.agreement_rate(), other.agreement_rate()));
}

void RefuseContradiction(const FileRecord& record) {
  record.place.Refuse(fmt::format(
      "campaign \"{}\" already has round {} of arm \"{}\" on this device, with another figure, "
      "time or build; if this is another campaign, give it another `campaign` or `campaign_key`",
      record.campaign, record.run.round(), record.run.arm()));
}

void KnownRecords::Add(const FileRecord& record) {
  Versions& versions = by_identity_[record.identity];
  if (versions.empty()) {
    for (const auto& key : FiguresOf(record, Use::kFiling)) by_figure_.emplace(key, &versions);
  }
  versions.push_back(&record);
  if (!record.slot.empty()) by_slot_.emplace(record.slot, &versions);
  if (record.run.has_round()) by_job_[JobOf(record)] = &record;
  if (record.run.has_position()) by_position_[PositionOf(record)] = &record;
}

const KnownRecords::Versions* KnownRecords::InSlotOf(const FileRecord& record) const {
  const auto found = by_slot_.find(record.slot);
  return found == by_slot_.end() ? nullptr : found->second;
}

std::vector<const KnownRecords::Versions*> KnownRecords::Match(
    const std::vector<FileRecord*>& file) const {
  std::vector<const Versions*> matches(file.size());
  std::ranges::transform(file, matches.begin(), [&](auto* record) { return InSlotOf(*record); });
  // Each stands for one record of a file, where two alike are two samples.
  std::unordered_set<const Versions*> taken(matches.begin(), matches.end());
  for (const auto fits : {AreAlike, AreVersions}) {
    for (std::size_t index = 0; index < file.size(); ++index) {
      for (const auto& [name, figure] : FiguresOf(*file[index], Use::kLookUp)) {
        const double slack = kTolerance * std::abs(figure);
        const auto end = by_figure_.upper_bound({name, figure + slack});
        for (auto known = by_figure_.lower_bound({name, figure - slack});
             matches[index] == nullptr && known != end; ++known) {
          if (!taken.contains(known->second) &&
              std::ranges::any_of(*known->second,
                                  [&](auto* version) { return fits(*version, *file[index]); })) {
            taken.insert(matches[index] = known->second);
          }
        }
      }
    }
  }
  return matches;
}

Overlap KnownRecords::OverlapWith(const std::vector<FileRecord*>& file) const {
  const std::vector<const Versions*> matches = Match(file);
  Overlap overlap;
  std::unordered_set<std::string> shared_jobs;
  for (std::size_t index = 0; index < file.size(); ++index) {
    if (matches[index] == nullptr) continue;
    if (Contradict(file[index]->run, matches[index]->back()->run)) {
      overlap.contradictions.push_back({file[index], matches[index]->back()});
      continue;
    }
    overlap.shared.push_back(matches[index]->back());
    if (MainFigure(file[index]->run) != 0) ++overlap.shared_figures;
    shared_jobs.insert(JobOf(*file[index]));
  }
  for (std::size_t index = 0; index < file.size(); ++index) {
    const FileRecord& record = *file[index];
    if (matches[index] != nullptr) continue;
    if (const auto job = by_job_.find(JobOf(record)); job != by_job_.end()) {
      if (!shared_jobs.contains(job->first) && !MayBeOneLaunch(record.run, job->second->run)) {
        overlap.contradictions.push_back({&record, job->second});
      }
    } else if (by_position_.contains(PositionOf(record))) {
      ++overlap.positions_taken;
    }
  }
  return overlap;
}

std::vector<FileRecord*> KnownRecords::Take(const std::vector<FileRecord*>& file) {
  const std::vector<const Versions*> matches = Match(file);
  std::vector<FileRecord*> added;
  for (std::size_t index = 0; index < file.size(); ++index) {
    FileRecord& record = *file[index];
    // A file may have one run twice.
    if (const Versions* known = matches[index] != nullptr ? matches[index] : InSlotOf(record)) {
      if (!record.gist && Contradict(record.run, known->back()->run)) RefuseContradiction(record);
      if (std::ranges::any_of(*known, [&](auto* old) { return SaysNothingNew(record, *old); })) {
        continue;
      }
      record.identity = known->front()->identity;
    } else {
      while (by_identity_.contains(record.identity)) record.identity += '+';
    }
    Add(record);
    added.push_back(&record);
  }
  return added;
}

std::string ScopeOf(const FileRecord& record) { return record.gist ? "" : record.run.device(); }

std::optional<WallTime> TimeOf(const FileRecord& record) {
  if (!record.run.has_started_at()) return std::nullopt;
  return FromProto(record.run.started_at());
}

RecordOutline OutlineOf(const FileRecord& record, std::int64_t id) {
  const auto hash = [](const std::string& key) {
    return key.empty() ? 0 : std::hash<std::string>()(key);
  };
  return {.id = id,
          .scope = ScopeOf(record),
          .time = TimeOf(record),
          .places = {hash(JobOf(record)), hash(PositionOf(record))}};
}

std::vector<std::vector<RecordOutline>> SplitIntoCampaigns(const std::vector<RecordOutline>& file) {
  std::vector<std::pair<WallTime, const RecordOutline*>> timed;
  for (const RecordOutline& record : file) {
    if (record.time) timed.emplace_back(*record.time, &record);
  }
  if (timed.empty()) return {file};
  const WallTime first_in_file = timed.front().first;
  std::ranges::sort(timed);

  std::vector<WallTime> starts = {timed.front().first};
  // Each long pause, by its end.
  std::map<WallTime, Duration> pauses;
  std::unordered_map<std::size_t, WallTime> last_seen;
  for (WallTime before = starts.back(); const auto& [time, record] : timed) {
    if (time - before >= kLongPause) pauses[time] = time - before;
    before = time;
    for (const std::size_t key : record->places) {
      const WallTime last = std::exchange(last_seen.try_emplace(key, time).first->second, time);
      if (key == 0 || last < starts.back()) continue;
      const auto longest = std::ranges::max_element(pauses.upper_bound(last), pauses.end(), {},
                                                    [](const auto& pause) { return pause.second; });
      if (longest != pauses.end()) starts.push_back(longest->first);
    }
  }

  std::vector<std::vector<RecordOutline>> campaigns(starts.size());
  // A record with no time goes with the one before it.
  for (WallTime time = first_in_file; const RecordOutline& record : file) {
    time = record.time.value_or(time);
    campaigns[std::ranges::upper_bound(starts, time) - starts.begin() - 1].push_back(record);
  }
  return campaigns;
}

}  // namespace paddock
