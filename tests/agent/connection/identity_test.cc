#include "agent/connection/identity.h"

#include <gmock/gmock.h>
#include <openssl/evp.h>
#include <openssl/x509.h>
#include <sys/resource.h>

#include <csignal>
#include <set>
#include <thread>

#include "agent/cli/pasted_invite.h"
#include "agent/connection/renewer.h"
#include "proto/base/json_file.h"
#include "proto/base/paths.h"
#include "proto/base/proto_time.h"
#include "proto/wire/invite_token.h"
#include "proto/wire/openssl.h"
#include "tests/support/scratch_folder.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;
using std::chrono_literals::operator""h;
using std::chrono_literals::operator""ms;
using std::chrono_literals::operator""s;
using testing::HasSubstr;
using testing::ThrowsMessage;

// While it lives, no file of this process can grow, as on a full disk.
class NoRoom {
 public:
  NoRoom() {
    std::signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &usual_);
    const rlimit none = {.rlim_cur = 0, .rlim_max = usual_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &none);
  }
  ~NoRoom() { setrlimit(RLIMIT_FSIZE, &usual_); }

 private:
  rlimit usual_ = {};
};

class IdentityTest : public testing::Test {
 protected:
  v1::Credentials Certify(const std::string& private_key) {
    const Certificate certificate(X509_new(), X509_free);
    X509_set_pubkey(certificate.get(), KeyFromPem(private_key).get());
    ASN1_INTEGER_set(X509_get_serialNumber(certificate.get()), ++certificates_);
    X509_gmtime_adj(X509_getm_notBefore(certificate.get()), -60);
    X509_gmtime_adj(X509_getm_notAfter(certificate.get()), 3600);
    X509_sign(certificate.get(), authority_.get(), EVP_sha256());
    v1::Credentials credentials;
    credentials.set_certificate(ToPem(*certificate));
    credentials.set_private_key(private_key);
    *credentials.mutable_renew_at() = ToProto(WallNow() + due_after_);
    return credentials;
  }

  v1::Credentials Enrol(const std::string& private_key) {
    if (revoked_.contains(private_key)) throw Error(ErrorCode::kFailedPrecondition, "revoked");
    if (lab_is_down_) throw Error(ErrorCode::kUnavailable, "down");
    return Certify(private_key);
  }

  // As another process sees it.
  v1::Credentials Stored() { return Identity(folder_.path(), nullptr).Load(); }

  ScratchFolder folder_;
  Key authority_ = MakeKey();
  int certificates_ = 0;
  Duration due_after_ = 1h;
  std::set<std::string> revoked_;
  bool lab_is_down_ = false;
  Identity identity_{folder_.path(),
                     [this](const v1::Invite&, const std::string& key) { return Enrol(key); }};
  std::function<void()> on_renew_ = [] {};
  Renewer renewer_{identity_, [this] { return identity_.Load(); },
                   [this](const v1::Credentials& old) {
                     on_renew_();
                     return Enrol(old.private_key());
                   }};
};

TEST_F(IdentityTest, KeepsItsKeyUntilThatIsRevoked) {
  EXPECT_FALSE(identity_.Join({}));
  const v1::Credentials first = Stored();
  EXPECT_FALSE(identity_.Join({}));
  EXPECT_EQ(Stored().private_key(), first.private_key());
  EXPECT_NE(Stored().certificate(), first.certificate());

  revoked_.insert(first.private_key());
  EXPECT_TRUE(identity_.Join({}));
  EXPECT_NE(Stored().private_key(), first.private_key());
  EXPECT_EQ(ReadFile(folder_.path() / "key.pem"), Stored().private_key());
  for (const fs::path& file : fs::directory_iterator(folder_.path())) {
    EXPECT_EQ(fs::status(file).permissions(), fs::perms{0600}) << file;
  }
}

TEST_F(IdentityTest, KeyMatchesTheCertificateWhereverAChangeOfKeyStops) {
  identity_.Join({});
  const v1::Credentials old = Stored();
  revoked_.insert(old.private_key());
  lab_is_down_ = true;
  EXPECT_THROW(identity_.Join({}), Error);
  EXPECT_EQ(Stored().SerializeAsString(), old.SerializeAsString());

  // As after a crash that came once the new certificate was stored.
  const std::string next_key = ReadFile(folder_.path() / "next-key.pem");
  v1::Credentials next = Certify(next_key);
  next.clear_private_key();
  WriteJsonFile(folder_.path() / "credentials.json", next);
  EXPECT_EQ(Stored().private_key(), next_key);

  lab_is_down_ = false;
  EXPECT_FALSE(identity_.Join({}));
  EXPECT_EQ(ReadFile(folder_.path() / "key.pem"), next_key);
}

TEST_F(IdentityTest, FullDiskLeavesTheInviteUnused) {
  identity_.Join({});
  {
    const NoRoom full;
    EXPECT_THROW(identity_.Join({}), Error);
  }
  EXPECT_EQ(certificates_, 1);
}

TEST_F(IdentityTest, LocalAgentThatIsRevokedSaysWhatToDelete) {
  const ScratchFolder lab;
  v1::Invite invite;
  invite.set_secret("secret");
  v1::Endpoint endpoint;
  endpoint.set_agent_token(EncodeToken(invite));
  WriteJsonFile(lab.path() / kEndpointFile, endpoint);
  revoked_.insert(identity_.ForLocalLab(lab.path(), /*refused=*/false).private_key());

  const fs::path key = folder_.path() / "key.pem";
  EXPECT_THAT([&] { identity_.ForLocalLab(lab.path(), /*refused=*/true); },
              ThrowsMessage<Error>(HasSubstr("delete " + key.string())));

  fs::remove(key);
  EXPECT_FALSE(revoked_.contains(identity_.ForLocalLab(lab.path(), false).private_key()));
}

TEST_F(IdentityTest, RenewsOnlyWhenDue) {
  identity_.Join({});
  EXPECT_GE(renewer_.RenewIfDue(), 30s);
  EXPECT_EQ(certificates_, 1);

  due_after_ = 0s;
  identity_.Join({});
  const v1::Credentials due = Stored();
  due_after_ = 20s;
  EXPECT_LE(renewer_.RenewIfDue(), 20s);
  EXPECT_NE(Stored().certificate(), due.certificate());
  EXPECT_EQ(Stored().private_key(), due.private_key());
}

TEST_F(IdentityTest, NeitherAWrongClockNorAFailingLabMakesRenewalSpin) {
  due_after_ = -1h;
  identity_.Join({});
  Clock::duration waited{};
  for (int tries = 0; tries < 40; ++tries) {
    lab_is_down_ = tries % 2 == 0;
    const Clock::duration pause = renewer_.RenewIfDue();
    EXPECT_LE(pause, 1h);
    waited += pause;
  }
  EXPECT_GT(waited, 24h);
}

TEST_F(IdentityTest, RenewalNeverUndoesAJoin) {
  due_after_ = 0s;
  identity_.Join({});
  std::string joined;
  on_renew_ = [&] {
    identity_.Join({});
    joined = Stored().certificate();
  };
  renewer_.RenewIfDue();
  EXPECT_EQ(Stored().certificate(), joined);
}

TEST_F(IdentityTest, RenewedCertificateIsUsedOnAFullDiskAndStoredOnceThereIsRoom) {
  due_after_ = 0s;
  identity_.Join({});
  const std::string old = Stored().certificate();
  std::string renewed;
  {
    const NoRoom full;
    renewer_.RenewIfDue();
    due_after_ = 1h;
    renewer_.RenewIfDue();
    renewed = identity_.Load().certificate();
  }
  EXPECT_EQ(Stored().certificate(), old);

  renewer_.RenewIfDue();
  EXPECT_NE(renewed, old);
  EXPECT_EQ(Stored().certificate(), renewed);
  EXPECT_EQ(certificates_, 3);
}

TEST_F(IdentityTest, RenewsAgainAndAgainWhileConnected) {
  due_after_ = 100ms;
  identity_.Join({});
  Mailbox<bool> renewals;
  on_renew_ = [&] { renewals.Push(true); };
  const std::jthread thread([&](const std::stop_token& stop) { renewer_.Run(stop); });

  renewer_.SetConnected(true);

  for (int count = 0; count < 2; ++count) EXPECT_TRUE(renewals.Pop(Clock::now() + 30s));
}

std::string TokenFor(const std::string& role) {
  v1::Invite invite;
  invite.set_address("127.0.0.1:7");
  invite.set_secret("secret");
  invite.set_role(role);
  return EncodeToken(invite);
}

TEST(PastedInviteTest, IsFoundInWhatPeoplePaste) {
  const std::string token = TokenFor("agent");
  for (const std::string& pasted :
       {token, TokenFor(""), " '" + token + "'\r\n", "$ paddock-agent join \"" + token + "\"",
        "“" + token + "”", token.substr(0, 20) + "\n  " + token.substr(20)}) {
    EXPECT_EQ(ReadPastedInvite(pasted).secret(), "secret") << pasted;
  }
  EXPECT_THROW(ReadPastedInvite("join"), Error);
  EXPECT_THROW(ReadPastedInvite(token + " " + token), Error);
  EXPECT_THROW(ReadPastedInvite(token + " --service"), Error);
}

TEST(PastedInviteTest, ForAPersonPointsToLogin) {
  for (const char* role : {"operator", "viewer"}) {
    EXPECT_THAT([&] { ReadPastedInvite(TokenFor(role)); },
                ThrowsMessage<Error>(HasSubstr("paddock login")));
  }
}

}  // namespace
}  // namespace paddock::agent
