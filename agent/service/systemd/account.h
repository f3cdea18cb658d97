// The unprivileged user that a system-wide service runs as.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <vector>

#include "agent/service/service.h"

namespace paddock::agent {

struct Account {
  uid_t user = 0;
  gid_t group = 0;
  std::filesystem::path home;
};

Account FindOrAddAccount(const ServiceRequest& request, const std::filesystem::path& home);

// Those of the groups that open a GPU which this system has.
std::vector<std::string> GpuGroups();

// Makes the folder, or takes over an agent's that was root's. Refuses any other.
void GiveDataFolder(const std::filesystem::path& folder, const Account& account);

// `mode` is as for access().
bool MayAccess(const Account& account, const std::filesystem::path& path, int mode);

// Folders that all users can enter, whatever the umask.
void MakePublicFolder(const std::filesystem::path& folder);

}  // namespace paddock::agent
