#include "engine/log.h"

#include <cstddef>
#include <string>
#include <utility>

#include "llama.h"

namespace paddock::engine {
namespace {

constexpr size_t kMaxErrorBytes = 2000;

struct Log {
  LogSink sink;
  ggml_log_level level = GGML_LOG_LEVEL_NONE;
  std::string line;
  std::string errors;
};

Log& TheLog() {
  static Log log;
  return log;
}

void EndLine(Log& log) {
  const std::string line = std::exchange(log.line, {});
  if (line.empty()) return;
  const bool is_error = log.level == GGML_LOG_LEVEL_ERROR;
  if (is_error && log.errors.size() < kMaxErrorBytes) {
    log.errors += (log.errors.empty() ? ": " : "; ") + line;
  }
  log.sink(is_error, line);
}

void OnText(ggml_log_level level, const char* text, void* /*user_data*/) {
  Log& log = TheLog();
  if (level != GGML_LOG_LEVEL_CONT) {
    EndLine(log);
    log.level = level;
  }
  if (log.level != GGML_LOG_LEVEL_WARN && log.level != GGML_LOG_LEVEL_ERROR) return;
  log.line += text;
  if (log.line.ends_with('\n')) {
    log.line.pop_back();
    EndLine(log);
  }
}

}  // namespace

void CaptureLog(LogSink sink) {
  TheLog().sink = std::move(sink);
  llama_log_set(OnText, nullptr);
}

std::string WithLoggedErrors(const std::string& summary) {
  EndLine(TheLog());
  return summary + std::exchange(TheLog().errors, {});
}

void ForgetLoggedErrors() { TheLog().errors.clear(); }

}  // namespace paddock::engine
