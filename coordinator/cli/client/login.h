#pragma once

#include <filesystem>

#include "paddock/v1/enrolment.pb.h"
#include "proto/base/error.h"

namespace paddock {

// An operator's or a viewer's credentials for a remote lab, kept in a data folder.
class Login {
 public:
  explicit Login(const std::filesystem::path& data_folder) : file_(data_folder / "login.json") {}

  [[nodiscard]] bool Exists() const { return std::filesystem::exists(file_); }
  [[nodiscard]] v1::Credentials Load() const;
  // Renews the certificate first, if that is due and can be done.
  [[nodiscard]] v1::Credentials LoadFresh() const;
  // Enrols the key of the earlier login, so as to stay the same member, or else a new one.
  void Join(const v1::Invite& invite) const;
  void Remove() const { std::filesystem::remove(file_); }

 private:
  std::filesystem::path file_;
};

// Throws kUnauthenticated, with the fix, since the lab would only hang up.
void RequireUnexpired(const v1::Credentials& credentials);

// Puts a call's failure in the words of somebody who is logged in. `answers` is whether the lab can
// be connected to.
Error ExplainRemoteFailure(const v1::Credentials& credentials, const Error& error, bool answers);

}  // namespace paddock
