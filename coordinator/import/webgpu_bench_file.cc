#include "coordinator/import/webgpu_bench_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "coordinator/import/llama_bench.h"
#include "coordinator/import/objects/lenient_object.h"
#include "coordinator/import/run_record.h"
#include "coordinator/import/webgpu_bench_machine.h"
#include "proto/base/error.h"

namespace paddock {
namespace {

using Json = nlohmann::json;

bool IsWebgpuBenchRecord(const Json& object) {
  return !IsRunRecord(object) && !IsLlamaBenchTest(object) &&
         std::ranges::any_of(std::array{"filename", "metrics", "nGpuLayers", "variant"},
                             [&](const char* key) { return object.contains(key); });
}

// Without nulls, and with 128 as 128.0.
Json Plain(const Json& json) {
  if (json.is_number()) return json.get<double>();
  if (!json.is_structured()) return json;
  Json plain = Json::object();
  for (const auto& [key, value] : json.items()) {
    if (!value.is_null()) plain[key] = Plain(value);
  }
  return plain;
}

std::string MachineKey(const LenientObject& record) {
  return MachineOf(record).device + MergedMachine(record).dump();
}

}  // namespace

// When webgpu-bench submits a file, it drops the bulky fields, adds the slug and who sent it, and
// writes what it doesn't know of the machine as "unknown" or 0.
Json WebgpuBenchGist(const Json& record, const Place& place) {
  Json gist = record;
  Json& machine = gist["machine"] = MergedMachine({.json = record, .place = place});
  if (machine.contains("hostname")) machine.erase("slug");
  for (Json& fact : machine) {
    if (fact == "unknown" || fact == 0) fact = nullptr;
  }
  for (const char* key : {kResultFileKey, "submittedBy", "userReported"}) gist.erase(key);
  for (const char* part : {"", "/metrics", "/consistency"}) {
    Json& object = gist[Json::json_pointer(part)];
    for (const char* key : {"output", "token_ids", "matches"}) {
      if (object.is_object()) object.erase(key);
    }
  }
  return Plain(gist);
}

bool WebgpuBenchFile::Note(const FileObject& file_object) {
  const std::size_t index = objects_++;
  const auto& [object, place, whole] = file_object;
  if (IsRunRecord(object) || !object.contains("results")) {
    has_records_ = has_records_ || IsWebgpuBenchRecord(object);
    return IsWebgpuBenchRecord(object);
  }
  if (!object["results"].is_array()) place.Refuse("`results` must be an array of records, in [ ]");
  // It is stored with every record, so nothing of unbounded size goes in.
  constexpr std::size_t kMaxHeadingBytes = 16'384;
  Json heading = Json::object();
  for (const char* key : {"machine", "submittedAt", "benchmarkConfig"}) {
    if (object.contains(key)) heading[key] = object[key];
  }
  if (heading.dump().size() > kMaxHeadingBytes) {
    place.Refuse("`machine` and `benchmarkConfig` are over 16 kB; remove what was added to them");
  }
  headings_.emplace(index, std::move(heading));
  has_records_ = true;
  return true;
}

void WebgpuBenchFile::ForEachRecord(const Read& read, const Visit& visit) const {
  if (!has_records_) return;
  // A failure names no adapter, and nor do some browsers. It is the same computer all the same.
  std::map<std::string, std::map<std::string, Json>> adapters_by_machine;
  ReadRecords(read, [&](Json& record, const Place& place) {
    const LenientObject fields = {.json = record, .place = place};
    if (const WebgpuBenchMachine own = MachineOf(fields);
        !own.adapter.empty() && !own.software_gpu) {
      adapters_by_machine[MachineKey(fields)].emplace(own.adapter, record["gpuAdapterInfo"]);
    }
  });
  ReadRecords(read, [&](Json& record, const Place& place) {
    const LenientObject fields = {.json = record, .place = place};
    const auto adapters = adapters_by_machine.find(MachineKey(fields));
    if (adapters != adapters_by_machine.end() && adapters->second.size() == 1 &&
        MachineOf(fields).adapter.empty()) {
      record[kResultFileKey]["gpuAdapterInfo"] = adapters->second.begin()->second;
    }
    visit(record, place);
  });
}

void WebgpuBenchFile::ReadRecords(const Read& read, const Visit& visit) const {
  std::size_t index = 0;
  const auto visit_object = [&](FileObject& object) {
    if (!headings_.contains(index++) && IsWebgpuBenchRecord(object.json)) {
      visit(object.json, object.place);
    }
  };
  const auto visit_result = [&](const FileObject& result, std::size_t number) {
    const auto heading = headings_.find(index);
    if (heading == headings_.end()) return;
    if (!result.json.is_object()) {
      result.place.Refuse(
          fmt::format("record {} of `results` must be an object, in {{ }}", number));
    }
    Json record = result.json;
    record[kResultFileKey] = heading->second;
    try {
      visit(record, result.place);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kInvalidArgument) throw;
      throw Error(error.code(), fmt::format("{}, in record {} of `results`", error.what(), number));
    }
  };
  read({.object = visit_object, .result = visit_result});
}

}  // namespace paddock
