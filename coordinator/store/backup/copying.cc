#include "coordinator/store/backup/copying.h"

#include "proto/base/files.h"
#include "proto/wire/digest.h"

namespace paddock::backup {

namespace fs = std::filesystem;

Entry CopyFile(const fs::path& from, const fs::path& to, const std::string& path,
               const Observer& observer) {
  const File source = File::OpenToRead(from / path);
  const fs::path folder = (to / path).parent_path();
  MakePrivateFolder(folder);
  File copy = File::OpenToAppend(to / path);
  Entry entry = {.path = path};
  Sha256 hash;
  while (true) {
    observer.on_step();
    const std::string chunk = source.Read(entry.bytes, kChunkBytes);
    if (chunk.empty()) break;
    copy.Append(chunk);
    hash.Add(chunk);
    entry.bytes += chunk.size();
  }
  copy.Sync();
  File::OpenToRead(folder).Sync();
  entry.sha256 = hash.FinishHex();
  return entry;
}

bool IsWithin(const fs::path& path, const fs::path& folder) {
  const fs::path way = fs::relative(fs::absolute(path), fs::absolute(folder));
  return !way.empty() && *way.begin() != "..";
}

}  // namespace paddock::backup
