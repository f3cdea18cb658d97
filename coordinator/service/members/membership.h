#pragma once

#include <chrono>
#include <filesystem>
#include <string>
#include <vector>

#include "coordinator/identity/access_list.h"
#include "coordinator/identity/authority.h"
#include "coordinator/service/transactions/lab_thread.h"
#include "paddock/v1/enrolment.pb.h"
#include "paddock/v1/fleet.pb.h"

namespace paddock {

// How members come and go. Thread-safe; calls may block.
class Membership {
 public:
  Membership(LabThread& thread, const std::filesystem::path& authority_file,
             std::chrono::seconds certificate_life);

  [[nodiscard]] std::vector<v1::LabMember> List() const;

  // For the coordinator at `address`.
  v1::CreateInviteResponse Invite(const Actor& actor, const v1::CreateInviteRequest& request,
                                  const std::string& address);
  void RevokeInvite(const Actor& actor, const std::string& token_or_id);
  v1::EnrolResponse Enrol(const v1::EnrolRequest& request);
  [[nodiscard]] v1::RenewResponse Renew(const Member& member, EVP_PKEY& key) const;
  // `member` is an id or a name.
  v1::LabMember Revoke(const Actor& actor, const std::string& member, const std::string& reason);

  // Credentials with a new key, for this process to call the lab as the member.
  [[nodiscard]] v1::Credentials CredentialsOf(const Member& member,
                                              const std::string& address) const;

  // These two are for whoever can read the lab's folder, and are good only for this object's life.
  v1::Credentials LocalOperator(const std::string& address);
  [[nodiscard]] std::string LocalAgentToken(const std::string& address) const;
  [[nodiscard]] bool IsLocalOperator(const std::string& id) const { return id == local_id_; }

  [[nodiscard]] const Authority& authority() const { return authority_; }
  AccessList& access_list() { return access_list_; }

 private:
  [[nodiscard]] std::string Token(const std::string& address, std::string_view role,
                                  const std::string& secret) const;
  void Redeem(LabState& lab, Database& database, const std::string& secret,
              v1::LabMember& member) const;

  LabThread* thread_;
  Authority authority_;
  std::chrono::seconds certificate_life_;
  AccessList access_list_;
  std::string local_id_;
  std::string local_secret_;
};

}  // namespace paddock
