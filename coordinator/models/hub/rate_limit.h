// How long to leave the hub alone when it asks for that, by huggingface_hub's rules.
#pragma once

#include <chrono>
#include <optional>

#include "proto/http_client/http_client.h"

namespace paddock {

// For one request.
inline constexpr int kMostPauses = 5;
// The hub counts requests over 5 minutes.
inline constexpr std::chrono::hours kLongestPause{1};

// Nothing for an answer that asks for no pause. `earlier` counts this request's pauses so far.
std::optional<std::chrono::seconds> PauseAskedBy(const HttpResponse& response, int earlier);

}  // namespace paddock
