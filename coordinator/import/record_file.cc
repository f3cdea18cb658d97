#include "coordinator/import/record_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <nlohmann/json.hpp>
#include <set>
#include <tuple>
#include <utility>

#include "coordinator/import/llama_bench.h"
#include "coordinator/import/objects/file_objects.h"
#include "coordinator/import/objects/json_value.h"
#include "coordinator/import/run_record.h"
#include "coordinator/import/webgpu_bench_file.h"
#include "coordinator/import/webgpu_bench_runs.h"
#include "coordinator/results/records/rules.h"
#include "coordinator/results/run_kinds.h"
#include "proto/base/error.h"
#include "proto/wire/digest.h"

namespace paddock {
namespace {

using Json = nlohmann::json;

// The start of its records' identities, and their usual campaign. A file's name may hold a host's.
constexpr const char* kWebgpuBench = "webgpu-bench";
constexpr const char* kLlamaBench = "llama-bench";

std::string ShortHash(const std::string& text) { return Sha256Hex(text).substr(0, 32); }

std::string SlotOf(const v1::RunRecord& record) {
  if (!record.has_round() ||
      !(StatusOf(record) == RunStatus::kOk ? record.has_run() : record.has_attempt())) {
    return "";
  }
  return ShortHash(Json({record.device(), record.device_class(), record.workload(), record.arm(),
                         record.round(), record.attempt(), record.run(), record.regime(),
                         record.status(), record.error_message()})
                       .dump());
}

// All its formats give the rate to six places, and two tests may start in one second.
std::string SlotOfTest(const v1::RunRecord& run, const Json& test) {
  const Place place;
  const double rate = JsonValue{.json = test["avg_ts"], .key = "avg_ts", .place = place}.Number();
  const Json marks = {run.device_class(),
                      run.workload(),
                      run.arm(),
                      run.subject().model_bytes(),
                      run.started_at().seconds(),
                      fmt::format("{:.6f}", rate)};
  return fmt::format("{} {}", kLlamaBench, ShortHash(marks.dump()));
}

FileRecord Described(v1::RunRecord run, std::string json) {
  FileRecord record = {.device = run.device_class() + '\n' + run.device(),
                       .slot = SlotOf(run),
                       .json = std::move(json)};
  for (std::string* state :
       {run.mutable_device_class(), run.mutable_regime(), run.mutable_charging(),
        run.mutable_charging_after(), run.mutable_low_power(), run.mutable_low_power_after(),
        run.mutable_thermal(), run.mutable_thermal_after(), run.mutable_gpu_throttle()}) {
    if (*state == "unknown") state->clear();
  }
  record.run = std::move(run);
  return record;
}

// A time has many spellings, and the run has it parsed.
std::shared_ptr<const Json> Untimed(Json gist) {
  gist.erase("timestamp");
  return std::make_shared<Json>(std::move(gist));
}

// An export of a test of llama-bench may be a version of it, so there the identity can't tell.
std::vector<v1::RunRecord> RunsOfStored(const std::string& campaign, std::string_view identity,
                                        const Json& object) {
  const bool of_webgpu_bench = IsFromWebgpuBench(identity);
  if (!of_webgpu_bench && !IsLlamaBenchTest(object)) return {RecordFromStoredJson(object)};
  const Place place = {.file = "an imported record"};
  std::vector<v1::RunRecord> runs =
      of_webgpu_bench ? WebgpuBenchRuns(object, place) : std::vector{LlamaBenchRun(object, place)};
  for (v1::RunRecord& run : runs) run.set_campaign(campaign);
  return runs;
}

// Makes the records of one file.
class FileRecords {
 public:
  FileRecords(std::string campaign, std::function<void(FileRecord)> visit)
      : campaign_(std::move(campaign)), visit_(std::move(visit)) {}

  void AddRunRecord(Json& object, const Place& place) {
    if (!campaign_.empty() && object["campaign"].is_null()) object["campaign"] = campaign_;
    const v1::RunRecord run = RecordFromJson(object, place);
    FileRecord record = Placed(run, object, place);
    record.identity = record.slot.empty()
                          ? Numbered("content " + ShortHash(run.SerializeAsString()))
                          : record.slot;
    visit_(std::move(record));
  }

  void AddLlamaBenchTest(const Json& test, const Place& place) {
    v1::RunRecord run = LlamaBenchRun(test, place);
    run.set_campaign(campaign_.empty() ? kLlamaBench : campaign_);
    FileRecord record = Placed(run, test, place);
    record.identity = record.slot = SlotOfTest(run, test);
    visit_(std::move(record));
  }

  void AddWebgpuBenchRecord(const Json& json, const Place& place) {
    v1::RunRecord run = WebgpuBenchRuns(json, place).front();
    run.set_campaign(campaign_.empty() ? kWebgpuBench : campaign_);
    FileRecord record = Placed(run, json, place);
    const Json gist = WebgpuBenchGist(json, place);
    record.gist = Untimed(gist);
    const Json named = {{"0", gist}, {"1", run.arm()}, {"2", run.workload()}};
    record.identity = Numbered(fmt::format("{} {}", kWebgpuBench, ShortHash(named.dump())));
    visit_(std::move(record));
  }

  [[nodiscard]] bool empty() const { return empty_; }

 private:
  // Records with no slot that say the same are as many samples as one file has of them.
  std::string Numbered(const std::string& identity) {
    return fmt::format("{} {}", identity, ++times_seen_[std::hash<std::string>()(identity)]);
  }

  FileRecord Placed(const v1::RunRecord& run, const Json& json, const Place& place) {
    FileRecord record = Described(run, json.dump());
    record.place = place;
    record.starts_file = std::exchange(empty_, false);
    record.campaign = run.campaign();
    record.has_own_key = !run.campaign_key().empty();
    record.campaign_key = IsHex(run.campaign_key(), 32)
                              ? run.campaign_key()
                              : ShortHash(run.campaign() + '\n' + run.campaign_key());
    return record;
  }

  std::string campaign_;
  std::function<void(FileRecord)> visit_;
  bool empty_ = true;
  // All that is kept of a record. Two that share a hash only skip a number.
  boost::unordered_flat_map<std::size_t, std::uint32_t> times_seen_;
};

}  // namespace

bool IsFromWebgpuBench(std::string_view identity) { return identity.starts_with(kWebgpuBench); }

std::string NamesakeKey(const std::string& name, int number) {
  return ShortHash(name + '\n' + (number == 0 ? "" : fmt::format("\n{}", number)));
}

std::string AttemptIdOf(const std::string& campaign_key, const FileRecord& record) {
  return record.run.attempt_id().empty() ? ShortHash(campaign_key + record.identity)
                                         : record.run.attempt_id();
}

void ReadRecordFile(const std::string& name, std::istream& content, const std::string& campaign,
                    const std::function<void(FileRecord)>& visit) {
  FileRecords records(campaign, visit);
  WebgpuBenchFile bench;
  bool ends_with_test = false;
  const auto add = [&](FileObject& object) {
    ends_with_test = IsLlamaBenchTest(object.json);
    if (bench.Note(object)) return;
    if (!object.whole) RefuseLargeRecord(object.place);
    if (ends_with_test) {
      records.AddLlamaBenchTest(object.json, object.place);
    } else {
      records.AddRunRecord(object.json, object.place);
    }
  };
  // llama-bench leaves its array open when a later test fails, or when it is stopped.
  if (const auto open = ReadFileObjects(name, content, {.object = add}); open && !ends_with_test) {
    open->Refuse("the array is not closed; the file may be cut short");
  }
  bench.ForEachRecord(
      [&](const ObjectVisitor& again) { ReadFileObjects(name, content, again); },
      [&](const Json& json, const Place& at) { records.AddWebgpuBenchRecord(json, at); });
  if (records.empty()) Place{.file = name}.Refuse("the file has no run records");
}

FileRecord ReadStoredRecord(const std::string& identity, const std::string& json) {
  const Json object = Json::parse(json);
  FileRecord record = Described(RunsOfStored("", identity, object).front(), json);
  record.identity = identity;
  if (IsFromWebgpuBench(identity)) {
    record.gist = Untimed(WebgpuBenchGist(object, record.place));
  } else if (IsLlamaBenchTest(object)) {
    record.slot = SlotOfTest(record.run, object);
  }
  return record;
}

std::vector<v1::RunRecord> ReadImportedRuns(const std::string& campaign, std::string_view identity,
                                            const std::string& json) {
  return RunsOfStored(campaign, identity, Json::parse(json));
}

std::vector<std::uint64_t> DropOutdatedRecords(std::vector<v1::RunRecord>& records) {
  const auto job_of = [](const v1::RunRecord& record) {
    return std::tuple(record.workload(), record.arm(), record.round(), record.attempt());
  };
  std::set<decltype(job_of(records.front()))> settled;
  for (const v1::RunRecord& record : records) {
    if (record.excluded_reason() != exclusion::kPending) settled.insert(job_of(record));
  }
  const auto outdated = [&](const v1::RunRecord& record) {
    return record.excluded_reason() == exclusion::kPending && settled.contains(job_of(record));
  };
  std::vector<std::uint64_t> kept;
  for (std::size_t index = 0; index < records.size(); ++index) {
    if (!outdated(records[index])) kept.push_back(index);
  }
  std::erase_if(records, outdated);
  return kept;
}

}  // namespace paddock
