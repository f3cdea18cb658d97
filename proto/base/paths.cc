#include "proto/base/paths.h"

#include <cstdint>
#include <cstdlib>
#include <string>

#ifdef __APPLE__
#include <mach-o/dyld.h>

#include <climits>
#endif

#include "proto/base/error.h"

namespace paddock {

namespace fs = std::filesystem;

fs::path DefaultDataFolder(std::string_view program) {
  if (const char* data = std::getenv("XDG_DATA_HOME"); data != nullptr && *data == '/') {
    return fs::path(data) / program;
  }
  const char* home = std::getenv("HOME");
  if (home == nullptr || *home == '\0') {
    throw Error(ErrorCode::kFailedPrecondition, "HOME is not set; name a folder with --data");
  }
  return fs::path(home) / ".local/share" / program;
}

fs::path ProgramPath() {
#ifdef __APPLE__
  std::string path(PATH_MAX, '\0');
  std::uint32_t size = path.size();
  _NSGetExecutablePath(path.data(), &size);
  return fs::canonical(path.c_str());
#else
  return fs::read_symlink("/proc/self/exe");
#endif
}

}  // namespace paddock
