#include "coordinator/service/profiles/trace_json.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <nlohmann/json.hpp>

namespace paddock {
namespace {

// Past this many slices at once, a track drops the rest.
constexpr int kMostLanes = 100;
// Each slice repeats its name, so a small report could make a trace of any size.
constexpr std::size_t kMostTraceBytes = std::size_t{256} << 20U;

std::string JsonString(const std::string& text) {
  return nlohmann::json(text).dump(-1, ' ', /*ensure_ascii=*/true,
                                   nlohmann::json::error_handler_t::replace);
}

void AddName(const char* what, int process, int thread, const std::string& name,
             std::string& json) {
  fmt::format_to(std::back_inserter(json),
                 R"({{"ph":"M","name":"{}_name","pid":{},"tid":{},"args":{{"name":{}}}}},)"
                 "\n",
                 what, process, thread, JsonString(name));
}

// Slices of one thread must nest, so those that overlap go to further lanes.
void AddTrack(const v1::TraceTrack& track, int process, int first_thread, std::string& json) {
  std::vector<std::string> names;
  std::ranges::transform(track.slice_names(), std::back_inserter(names), JsonString);
  std::vector<std::int64_t> lane_ends;
  const int slices =
      std::min({track.names_size(), track.starts_ms_size(), track.durations_ms_size()});
  for (int slice = 0; slice < slices && json.size() < kMostTraceBytes; ++slice) {
    const double start_ms = track.starts_ms(slice);
    // A float's rounding must not make neighbours overlap.
    const double end_ms = start_ms + (track.durations_ms(slice) * (1 - 1e-6));
    if (track.names(slice) >= names.size() || !std::isfinite(end_ms)) continue;
    const std::int64_t start = std::llround(1e6 * start_ms);
    const std::int64_t end = std::max<std::int64_t>(std::llround(1e6 * end_ms), start);
    const int lane = static_cast<int>(
        std::ranges::find_if(lane_ends, [&](std::int64_t last) { return last <= start; }) -
        lane_ends.begin());
    if (lane == kMostLanes) continue;
    if (lane == std::ssize(lane_ends)) {
      lane_ends.emplace_back();
      AddName("thread", process, first_thread + lane, track.name(), json);
    }
    lane_ends[lane] = end;
    fmt::format_to(std::back_inserter(json),
                   R"({{"ph":"X","name":{},"pid":{},"tid":{},"ts":{:.3f},"dur":{:.3f}}},)"
                   "\n",
                   names[track.names(slice)], process, first_thread + lane,
                   static_cast<double>(start) / 1e3, static_cast<double>(end - start) / 1e3);
  }
}

}  // namespace

std::string TraceJson(const std::vector<NamedProfile>& arms) {
  std::string json = "{\"traceEvents\":[\n";
  int process = 0;
  int thread = 0;
  for (const NamedProfile& arm : arms) {
    AddName("process", ++process, 0, arm.arm, json);
    for (const v1::TraceTrack& track : arm.profile.tracks()) {
      AddTrack(track, process, thread += kMostLanes, json);
    }
  }
  // In place of the last comma.
  return json.substr(0, json.size() - 2) + "\n]}\n";
}

}  // namespace paddock
