#ifndef PADDOCK_WASM_ENGINE_LOG_H_
#define PADDOCK_WASM_ENGINE_LOG_H_

#include <functional>
#include <string>

namespace paddock::engine {

using LogSink = std::function<void(bool is_error, const std::string& line)>;

// Sends llama.cpp's warnings and errors to `sink`, a line at a time, and drops the rest of its
// log. There is one log per process, and it is not thread-safe.
void CaptureLog(LogSink sink);

// Returns `summary`, followed by the errors logged since the last call of either function below.
// llama.cpp's C API says only that something failed; its log says why.
std::string WithLoggedErrors(const std::string& summary);
void ForgetLoggedErrors();

}  // namespace paddock::engine

#endif  // PADDOCK_WASM_ENGINE_LOG_H_
