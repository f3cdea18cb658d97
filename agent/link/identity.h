#pragma once

#include <filesystem>
#include <string>

#include "paddock/v1/enrolment.pb.h"
#include "proto/common/error.h"

namespace paddock::agent {

// The agent's key and certificate, in its data folder. The key is made once and then kept, since
// it is what makes this the same device to a lab.
class Identity {
 public:
  explicit Identity(const std::filesystem::path& data_folder);

  [[nodiscard]] bool HasJoined() const;
  // As the last Join() left them, in this process or another.
  [[nodiscard]] v1::Credentials Load() const;
  v1::Credentials Join(const v1::Invite& invite) const;
  // Credentials for the coordinator that now holds `lab_folder`. Joins it if the stored
  // certificate is no good there, or was `refused`.
  [[nodiscard]] v1::Credentials ForLocalLab(const std::filesystem::path& lab_folder,
                                            bool refused) const;

 private:
  [[nodiscard]] std::string LoadOrMakeKey() const;

  std::filesystem::path key_file_;
  std::filesystem::path credentials_file_;
};

// Why a connection with these credentials never got its welcome, and the fix. gRPC says little
// about a failed handshake.
std::string ExplainFailedConnection(const v1::Credentials& credentials, const Error& error);

// Whether the coordinator knows who we are, and won't have us.
inline bool IsRefusedIdentity(const Error& error) {
  return error.code() == ErrorCode::kUnauthenticated ||
         error.code() == ErrorCode::kPermissionDenied;
}

}  // namespace paddock::agent
