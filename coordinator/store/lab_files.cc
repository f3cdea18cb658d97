#include "coordinator/store/lab_files.h"

#include <fmt/core.h>

#include "proto/base/error.h"
#include "proto/base/files.h"
#include "proto/wire/openssl.h"

namespace paddock {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void RefuseDatabase(const fs::path& folder, const char* state) {
  throw Error(ErrorCode::kFailedPrecondition,
              fmt::format("{} is {}, though this folder held a lab; `paddock restore` puts it back "
                          "from a backup, and deleting the folder starts a new lab",
                          (folder / kDatabaseFile).string(), state));
}

}  // namespace

bool HoldsLab(const fs::path& folder) {
  return fs::exists(folder / kDatabaseFile) || fs::exists(folder / kLogFile) ||
         fs::exists(folder / kArtifactFolder) ||
         (fs::exists(folder / kAuthorityFile) && !fs::exists(folder / kNewDatabaseFile));
}

bool HasDatabase(const fs::path& folder) {
  return fs::exists(folder / kDatabaseFile) && fs::file_size(folder / kDatabaseFile) > 0;
}

bool HasAuthority(const fs::path& folder) {
  if (!fs::exists(folder / kAuthorityFile)) return false;
  const std::string pem = ReadFile(folder / kAuthorityFile);
  try {
    KeyFromPem(pem);
    CertificateFromPem(pem);
    return true;
  } catch (const Error&) {
    return false;
  }
}

void RequireLabFiles(const fs::path& folder) {
  // SQLite deletes the log of an empty database, and that may be all that is left.
  if (!HasDatabase(folder)) {
    RefuseDatabase(folder, fs::exists(folder / kDatabaseFile) ? "empty" : "missing");
  }
  if (HasAuthority(folder)) return;
  const fs::path file = folder / kAuthorityFile;
  throw Error(ErrorCode::kFailedPrecondition,
              fmt::format("{} is {}, and the lab's members trust no other; copy it from a backup "
                          "of this lab, or `paddock restore` that backup into a new folder. With "
                          "no backup, `paddock restore --new-authority` keeps the results, and all "
                          "members join again",
                          file.string(), fs::exists(file) ? "damaged" : "missing"));
}

void RequireSchema(const fs::path& folder, std::size_t version) {
  if (version == 0) RefuseDatabase(folder, "empty");
}

}  // namespace paddock
