// A folder with which a colleague calls the lab from their own programs.
#pragma once

#include <filesystem>
#include <string>

#include "coordinator/cli/client/lab_folder.h"

namespace paddock {

struct ApiBundle {
  std::string address;
  std::string member_id;
  std::string member_name;
  // Of its certificate, in RFC 3339.
  std::string expires_at;
};

// Enrols a new member of `role` in a lab that is being served. `destination` must be new or empty,
// and is left so on failure.
ApiBundle WriteApiBundle(const LabFolder& lab, const std::string& role,
                         const std::filesystem::path& destination);

}  // namespace paddock
