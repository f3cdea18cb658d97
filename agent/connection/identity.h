#pragma once

#include <filesystem>
#include <functional>
#include <mutex>
#include <optional>
#include <string>

#include "paddock/v1/enrolment.pb.h"

namespace paddock::agent {

// The agent's key and certificate, in its data folder. The key is kept until a lab revokes it,
// since it is what makes this the same device there. Safe among threads and processes.
class Identity {
 public:
  // As JoinLab().
  using Enrol = std::function<v1::Credentials(const v1::Invite&, const std::string& private_key)>;

  Identity(std::filesystem::path data_folder, Enrol enrol);

  [[nodiscard]] bool HasJoined() const;
  // The newest that this process or another has got.
  v1::Credentials Load();

  // Returns whether it took a new key, as the lab had revoked the old one. A failure or a crash
  // leaves a key and a certificate that match.
  bool Join(const v1::Invite& invite);
  // Credentials for the coordinator that now holds `lab_folder`. Joins it if the stored
  // certificate is no good there, or was `refused`. Throws kFailedPrecondition if it is revoked.
  v1::Credentials ForLocalLab(const std::filesystem::path& lab_folder, bool refused);
  // Stores `renewed`, unless the agent has joined anew since it had `old_certificate`. While the
  // disk is full they stay in memory, and each Load() looks for room again.
  void Replace(const std::string& old_certificate, const v1::Credentials& renewed);

 private:
  struct Unsaved {
    std::string stored_certificate;
    v1::Credentials credentials;
  };

  std::string LoadOrMakeKey(const std::filesystem::path& file);
  void CheckRoom() const;

  // These need the mutex and the folder's lock.
  [[nodiscard]] v1::Credentials Read() const;
  [[nodiscard]] bool IsNextKeyCertified() const;
  void Write(v1::Credentials credentials);
  void WriteOrRemember(const std::string& stored_certificate, v1::Credentials credentials);

  std::filesystem::path folder_;
  std::filesystem::path key_file_;
  // A revoked key's successor, until it has its certificate.
  std::filesystem::path next_key_file_;
  std::filesystem::path credentials_file_;
  Enrol enrol_;

  std::mutex mutex_;
  std::optional<Unsaved> unsaved_;
};

}  // namespace paddock::agent
