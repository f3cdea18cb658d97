#include "proto/common/user_file.h"

#include <fmt/core.h>

#include <cerrno>
#include <fstream>
#include <system_error>

#include "proto/common/error.h"
#include "proto/common/files.h"

namespace paddock {

std::string ReadUpTo(const std::filesystem::path& path, std::size_t limit) {
  std::ifstream stream(path, std::ios::binary);
  std::string content;
  for (std::string chunk(kChunkBytes, '\0'); stream && content.size() <= limit;) {
    stream.read(chunk.data(), std::ssize(chunk));
    content.append(chunk, 0, stream.gcount());
  }
  if (!stream.is_open() || stream.bad()) {
    throw Error(ErrorCode::kInvalidArgument, fmt::format("can't read {}: {}", path.string(),
                                                         std::generic_category().message(errno)));
  }
  return content;
}

}  // namespace paddock
