#include "agent/os/linux/process_memory.h"

#include <algorithm>
#include <string>

#include "agent/base/parse_text.h"
#include "agent/base/read_files.h"
#include "agent/os/linux/load.h"

namespace paddock::agent {

std::uint64_t ReadDescendantsMemory(const std::filesystem::path& root, MemoryReading reading) {
  const pid_t self = OwnProcessId(root);
  std::uint64_t kib = 0;
  for (const pid_t id : FamilyOf(self, ReadProcessTimes(root))) {
    if (id == self) continue;
    const std::string status = ReadText(root / "proc" / std::to_string(id) / "status");
    const auto size = [&](const char* key) {
      const std::string text = ValueOf(status, key);
      return ParseNumber(text.substr(0, text.find(' '))).value_or(0);
    };
    kib += std::max<std::int64_t>(
        size(reading == MemoryReading::kPeak ? "VmHWM" : "VmRSS") - size("RssFile"), 0);
  }
  return kib * 1024;
}

}  // namespace paddock::agent
