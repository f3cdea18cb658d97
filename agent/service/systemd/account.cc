#include "agent/service/systemd/account.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/os/posix/acting_as.h"
#include "agent/service/tool.h"
#include "proto/base/error.h"
#include "proto/base/files.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;

void Give(const fs::path& path, const Account& account) {
  if (lchown(path.c_str(), account.user, account.group) != 0) {
    ThrowSystemError("change the owner of " + path.string());
  }
}

}  // namespace

Account FindOrAddAccount(const ServiceRequest& request, const fs::path& home) {
  if (getpwnam(request.account.c_str()) == nullptr) {
    RunTool(request, {"useradd", "--system", "--user-group", "--no-create-home", "--home-dir", home,
                      "--shell", "/usr/sbin/nologin", request.account});
  }
  const passwd* entry = getpwnam(request.account.c_str());
  if (entry == nullptr || entry->pw_uid == 0) {
    throw Error(ErrorCode::kFailedPrecondition,
                fmt::format("there is no unprivileged user named {}", request.account));
  }
  return {.user = entry->pw_uid, .group = entry->pw_gid, .home = entry->pw_dir};
}

std::vector<std::string> GpuGroups() {
  std::vector<std::string> groups;
  for (const char* name : {"video", "render"}) {
    if (getgrnam(name) != nullptr) groups.emplace_back(name);
  }
  return groups;
}

void GiveDataFolder(const fs::path& folder, const Account& account) {
  MakePublicFolder(folder.parent_path());
  if (!MayAccess(account, folder.parent_path(), X_OK)) {
    throw Error(ErrorCode::kFailedPrecondition,
                fmt::format("the service's user can't reach {}; name another folder with --data, "
                            "or leave --data out",
                            folder.string()));
  }
  MakePrivateFolder(folder);
  struct stat status = {};
  if (stat(folder.c_str(), &status) != 0) ThrowSystemError("examine " + folder.string());
  if (status.st_uid == account.user) return;
  const bool is_agents = fs::exists(folder / "key.pem") && fs::exists(folder / "credentials.json");
  if (status.st_uid != 0 || !(is_agents || fs::is_empty(folder))) {
    throw Error(ErrorCode::kFailedPrecondition,
                fmt::format("{} is another user's or holds other files, so the service can't own "
                            "it; name a new folder with --data",
                            folder.string()));
  }
  // The folder itself comes last: until then, its new owner can't swap what is in it for links.
  fs::permissions(folder, fs::perms::owner_all);
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    Give(entry.path(), account);
  }
  Give(folder, account);
}

bool MayAccess(const Account& account, const fs::path& path, int mode) {
  const ActingAs acting(account.user, account.group);
  return faccessat(AT_FDCWD, path.c_str(), mode, AT_EACCESS) == 0;
}

void MakePublicFolder(const fs::path& folder) {
  if (fs::exists(folder)) return;
  MakePublicFolder(folder.parent_path());
  fs::create_directory(folder);
  fs::permissions(folder, static_cast<fs::perms>(0755));
}

}  // namespace paddock::agent
