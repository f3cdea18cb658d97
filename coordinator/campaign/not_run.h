// What the slugs in `not_run` mean.
#pragma once

#include <string>
#include <string_view>

namespace paddock {

// Why a job of an engine on the host is not run.
namespace not_run {
inline constexpr const char* kEngineMissing = "engine_missing";
inline constexpr const char* kBackendMissing = "backend_missing";
}  // namespace not_run

// As part of a sentence. `browser` is the arm's, where it names one.
std::string ExplainNotRun(std::string_view reason, const std::string& browser = "");

// Whether the lab gave the job up, though nothing was wrong with its arm.
bool CutsShort(std::string_view reason);

}  // namespace paddock
