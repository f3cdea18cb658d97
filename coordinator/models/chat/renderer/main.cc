// render-chat, which the coordinator starts so that a template that never ends, fills the memory or
// crashes takes only this process with it. It reads and writes one JSON object:
//
//   in:  {"template", "bos_token", "eos_token", "chats": [[{"role", "content"}, ...], ...]}
//   out: {"prompts": [...]}, or {"error"}

#include <sys/resource.h>

#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <iterator>
#include <new>
#include <stdexcept>
#include <string>

#include "coordinator/models/chat/renderer/chat_template.h"
#include "json.h"

namespace {

// Each step of a template allocates, so the sum of all allocations bounds both memory and time, and
// does so alike on every computer. macOS would not enforce RLIMIT_AS.
constexpr std::size_t kMaxAllocatedBytes = std::size_t{512} << 20;
// For what loops without allocating.
constexpr rlim_t kMaxCpuSeconds = 20;
// Real templates add a few kilobytes at most.
constexpr std::size_t kMaxAddedBytes = std::size_t{256} << 10;

std::size_t allocated_bytes = 0;  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

void LimitProcess() {
  const rlimit cpu = {.rlim_cur = kMaxCpuSeconds, .rlim_max = kMaxCpuSeconds + 1};
  const rlimit no_core = {};
  setrlimit(RLIMIT_CPU, &cpu);
  setrlimit(RLIMIT_CORE, &no_core);
}

common_json Answer(const common_json& request) try {
  const paddock::ChatTemplate chat(request.value("template", ""), request.value("bos_token", ""),
                                   request.value("eos_token", ""));
  common_json prompts = common_json::array();
  for (const common_json& entry : request.at("chats")) {
    allocated_bytes = 0;
    paddock::Chat messages;
    std::size_t bytes = 0;
    for (const common_json& message : entry) {
      messages.push_back({message.value("role", ""), message.value("content", "")});
      bytes += messages.back().content.size();
    }
    chat.RequireWhole(messages);
    const std::string prompt = chat.Apply(messages);
    if (prompt.size() > 2 * bytes + kMaxAddedBytes) {
      throw std::runtime_error("it writes " + std::to_string(prompt.size()) + " bytes");
    }
    prompts.push_back(prompt);
  }
  return {{"prompts", prompts}};
} catch (const std::exception& error) {
  return {{"error", error.what()}};
}

}  // namespace

// NOLINTBEGIN(cppcoreguidelines-no-malloc,cppcoreguidelines-owning-memory)
void* operator new(std::size_t bytes) {
  void* memory = bytes <= kMaxAllocatedBytes - allocated_bytes ? std::malloc(bytes) : nullptr;
  if (memory == nullptr) {
    // Not by throwing, since Jinja catches some exceptions and goes on.
    static_cast<void>(std::puts(R"({"error": "it takes too much time or memory"})"));
    std::_Exit(std::fflush(stdout));
  }
  allocated_bytes += bytes;
  return memory;
}
void* operator new(std::size_t bytes, const std::nothrow_t& /*unused*/) noexcept {
  return operator new(bytes);
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }
// NOLINTEND(cppcoreguidelines-no-malloc,cppcoreguidelines-owning-memory)

// NOLINTNEXTLINE(bugprone-exception-escape): only a caller that is not Paddock sends bad JSON.
int main() {
  LimitProcess();
  // Jinja writes dates in the local zone.
  setenv("TZ", "UTC0", /*overwrite=*/1);  // NOLINT(concurrency-mt-unsafe): it has one thread.
  const std::string request(std::istreambuf_iterator<char>(std::cin), {});
  std::cout << Answer(common_json::parse(request)).dump_safe() << std::flush;
  // A template can make cycles, which a leak checker would report.
  std::_Exit(EXIT_SUCCESS);
}
