#include "agent/base/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <memory>

#include "proto/base/text.h"

namespace paddock::agent {
namespace {

void Log(spdlog::level::level_enum level, std::string_view message) {
  static spdlog::logger logger = [] {
    spdlog::logger made("agent", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made.set_pattern("%Y-%m-%d %T.%e %l: %v");
    return made;
  }();
  logger.log(level, spdlog::string_view_t(Printable(message)));
}

}  // namespace

void LogInfo(std::string_view message) { Log(spdlog::level::info, message); }

void LogWarning(std::string_view message) { Log(spdlog::level::warn, message); }

}  // namespace paddock::agent
